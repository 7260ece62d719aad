"""Prints the oracle's divergence between every two images, as a JSON matrix.

Usage: oracle.py REFERENCE_FOLDER SIGNATURE IMAGE...
"""

import importlib
import json
import sys

import cv2


def main(folder: str, name: str, paths: list[str]) -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    oracle = importlib.import_module("signatures")
    models = [getattr(oracle, name)(cv2.imread(path)) for path in paths]
    print(json.dumps(oracle.jeffrey_matrix(models).tolist()))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
