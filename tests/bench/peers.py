"""Runs a peer that lives in Python, on one thread, and prints the milliseconds that it took.

Usage: peers.py em FLOAT32_FILE DIMENSION COMPONENTS ITERATIONS
"""

import os
import sys
import time
import warnings

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


def em(path: str, dimension: str, components: str, iterations: str) -> float:
    import numpy as np
    from sklearn.mixture import GaussianMixture

    samples = np.fromfile(path, np.float32).reshape(int(dimension), -1).T.copy()
    # The cheapest start, so that only the iterations are timed. A tolerance of 0 runs them all.
    model = GaussianMixture(
        int(components), max_iter=int(iterations), tol=0, reg_covar=1e-3,
        init_params="random_from_data", random_state=0,
    )
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    model.fit(samples)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(1000 * {"em": em}[sys.argv[1]](*sys.argv[2:]))
