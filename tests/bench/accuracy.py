"""Writes the page of retrieval scores. Usage: accuracy.py BIN_FOLDER DATA_FOLDER PAGE"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from baselines import BASELINES, Array

SETS = ["uc-merced", "vistex", "kth-tips", "outex-sample"]
THESIS = ["le-mean", "le-gaussian", "le-mixture", "le-joint"]
THESIS += ["ai-mean", "ai-gaussian", "ai-mixture"]
WAVELET = ["wavelet-gg", "copula-gg", "copula-gamma"]
WAVELET += ["elliptical-mggd", "elliptical-student", "elliptical-sirv"]
ROTATIONS = ["none", "centre", "mode", "exhaustive"]

INTRODUCTION = """# Retrieval accuracy

`scripts/accuracy-table` writes this page. Each cell is ANMRR (lower is better), then ARR in
percent. Every image is a query and counts among its own results. Presets run with their defaults,
through `weft ingest` and `weft evaluate`; those of the thesis were tuned by it for UC Merced.

"""
SLIDES = """
## Berthoumieu's tables

ARR in percent on VisTex in grey, which is the rate in the top 16: Weft's, then the slides' (2011).

"""
CREDITS = """
The baselines are the thesis's, computed on grey images with scikit-image;
`tests/bench/baselines.py` has their settings. For UC Merced, the thesis (Rosu 2018, table 3.8)
reports 0.752 for `le-mean`, 0.558 for `le-gaussian` and 0.565 for `le-mixture`, all with `centre`.
It cites 0.735 for LBP and 0.630 for Gabor filters.

| Set | Content | Credit |
|---|---|---|
| uc-merced | 21 land uses x 100 aerial images, as JPEG | Yang and Newsam 2010; USGS |
| vistex | 40 textures x 16 tiles | MIT Media Lab |
| kth-tips | 10 materials x 81 images | Fritz, Hayman, Caputo and Eklundh |
| outex-sample | 24 textures x 9 angles x 4 images, from Outex TC10 | Ojala et al. 2002 |
"""


@contextlib.contextmanager
def server(programs: Path) -> Iterator[list[str]]:
    """Starts a weftd, and yields the start of a `weft` command that talks to it."""
    with tempfile.TemporaryDirectory() as data:
        command = [str(programs / "weftd"), "--data", data, "--listen", "127.0.0.1:0"]
        command += ["--http", "off"]
        log = Path(data, "log")
        with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as process:
            try:
                while process.poll() is None and "listening on" not in log.read_text():
                    time.sleep(0.05)
                yield [str(programs / "weft"), "--server", log.read_text().split()[-1], "--json"]
            finally:
                process.terminate()


def preset_cell(weft: list[str], recipe: list[str], folder: Path) -> str:
    def run(*arguments: str) -> bytes:
        return subprocess.run([*weft, *arguments], check=True, capture_output=True).stdout

    run("create", "c", *recipe)
    run("ingest", "c", str(folder))
    scores = json.loads(run("evaluate", "c", "--splits", "0", "--resample-rounds", "0"))
    run("drop", "c", "--yes")
    return f"{scores['anmrr']:.3f} / {100 * scores['arr']:.1f}"


def baseline_cell(distances: Array, labels: Array) -> str:
    """Scores a set whose classes have one size."""
    size = len(labels) // len(set(labels))
    relevant = labels[np.argsort(distances, kind="stable")] == labels[:, None]
    ranks = np.nonzero(relevant)[1] + 1
    ideal, penalty = (size + 1) / 2, 2.5 * size
    anmrr = (np.where(ranks > 2 * size, penalty, ranks).mean() - ideal) / (penalty - ideal)
    return f"{anmrr:.3f} / {100 * np.mean(ranks <= size):.1f}"


def rows(programs: Path, data: Path) -> Iterator[list[str]]:
    yield ["Signature", "Rotation", *SETS]
    yield ["---"] * (2 + len(SETS))
    recipes = [(f"multiscale{variant}", "") for variant in ("", "-colour", "-grey")]
    recipes += [(preset, turn) for preset in THESIS for turn in ROTATIONS]
    recipes += [(preset, turn) for preset in WAVELET for turn in ("none", "barycentre")]
    with server(programs) as weft:
        for preset, turn in recipes:
            recipe = ["--signature", preset] + (["--set", f"rotation={turn}"] if turn else [])
            yield [f"`{preset}`", turn, *(preset_cell(weft, recipe, data / name) for name in SETS)]
    for method, distances in BASELINES.items():
        cells = []
        for name in SETS:
            paths = sorted((data / name).glob("*/*"))
            images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
            cells.append(baseline_cell(distances(images), np.array([p.parent.name for p in paths])))
        yield [method, "", *cells]


def slide_rows(programs: Path, data: Path) -> Iterator[list[str]]:
    yield ["Signature", "Wavelet", "1 scale", "2 scales"]
    yield ["---"] * 4
    published = json.loads((Path(__file__).parents[1] / "golden/slides.json").read_text())
    with server(programs) as weft:
        for preset, wavelet, *rates in published:
            cells = []
            for scales, rate in enumerate(rates, 1):
                recipe = ["--signature", preset, "--set", f"wavelet={wavelet}"]
                recipe += ["--set", f"scales={scales}"]
                ours = preset_cell(weft, recipe, data / "vistex").split()[-1]
                cells.append(f"{ours} / {rate:.1f}")
            yield [f"`{preset}`", wavelet, *cells]


def table_of(lines: Iterator[list[str]]) -> str:
    table = ""
    for row in lines:
        line = f"| {' | '.join(row)} |\n"
        print(line, end="", file=sys.stderr, flush=True)
        table += line
    return table


def main(programs: Path, data: Path, page: Path) -> None:
    sets, slides = table_of(rows(programs, data)), table_of(slide_rows(programs, data))
    page.write_text(INTRODUCTION + sets + CREDITS + SLIDES + slides)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
