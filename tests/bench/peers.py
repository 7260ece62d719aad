"""Runs a peer that lives in Python, on one thread, and prints the milliseconds that it took.

Usage: peers.py em FLOAT32_FILE DIMENSION COMPONENTS ITERATIONS
       peers.py wavelet IMAGE PRESET REPEATS
       peers.py oracle REFERENCE_FOLDER IMAGE
       peers.py oracle-folder REFERENCE_FOLDER FOLDER
"""

import importlib
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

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


def after_warming_up(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return time.perf_counter() - start


def wavelet(path: str, preset: str, repeats: str) -> float:
    import cv2
    import numpy as np
    import pywt
    from scipy import optimize, special

    image = np.asarray(cv2.imread(path))

    def extract() -> None:
        grey = image.astype(np.float32) @ np.array([0.114, 0.587, 0.299], np.float32)
        for level in pywt.wavedec2(grey, "db4", "periodization", 2)[1:]:
            for band in level:
                logs = np.log(np.hypot(band, np.float32(0.05)))

                def score(shape: float, logs: np.ndarray = logs) -> float:
                    powers = np.exp(np.float32(shape) * logs)
                    mean = powers.mean()
                    spread = special.digamma(1 / shape) + np.log(shape * mean)
                    return float(1 + spread / shape - (powers * logs).mean() / mean)

                shape = optimize.newton(score, 1.0, tol=3e-3, disp=False)
                if preset == "copula-gg":
                    powers = np.exp(np.float32(shape) * logs)
                    place = special.gammainc(1 / shape, powers / (shape * powers.mean()))
                    normal = np.sign(band) * special.ndtri((1 + place.clip(0, 1 - 1e-6)) / 2)
                    windows = np.lib.stride_tricks.sliding_window_view(normal, (3, 3))
                    np.corrcoef(windows.reshape(-1, 9).T)

    return after_warming_up(extract, int(repeats))


def oracle(folder: str, path: str) -> float:
    import cv2

    cv2.setNumThreads(0)
    sys.path.insert(0, folder)
    image, reference = cv2.imread(path), importlib.import_module("signatures")
    return after_warming_up(lambda: reference.multiscale(image), 1)


def oracle_folder(folder: str, images: str) -> float:
    """As score.py extracts, with OpenCV's threads left on."""
    import cv2

    sys.path.insert(0, folder)
    reference = importlib.import_module("signatures")
    start = time.perf_counter()
    for path in sorted(Path(images).glob("*/*")):
        reference.multiscale(cv2.imread(str(path)))
    return time.perf_counter() - start


PEERS: dict[str, Callable[..., float]] = {
    "em": em, "wavelet": wavelet, "oracle": oracle, "oracle-folder": oracle_folder,
}

if __name__ == "__main__":
    print(1000 * PEERS[sys.argv[1]](*sys.argv[2:]))
