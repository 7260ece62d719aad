"""Prints the reference's diffusion scores for the first item of a table of divergences.

Usage: diffusion.py REFERENCE_FOLDER JSON, with one object an item, from id to divergence.
"""

import importlib
import json
import sys

import numpy as np

if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    rows = json.loads(sys.argv[2])
    ids = sorted(rows[0])
    table = np.array([[row[name] for name in ids] for row in rows])
    relevance = -importlib.import_module("score").diffuse(table)[0]
    print(json.dumps(dict(zip(ids, relevance, strict=True))))
