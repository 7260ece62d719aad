"""Tables of scores on the public sets, through `weft ingest` and `weft evaluate`."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from baselines import BASELINES, Array
from call_tables import row

SETS = ["uc-merced", "vistex", "kth-tips", "outex-sample"]
THESIS = ["le-mean", "le-gaussian", "le-mixture", "le-joint"]
THESIS += ["ai-mean", "ai-gaussian", "ai-mixture"]
WAVELET = ["wavelet-gg", "copula-gg", "copula-gamma"]
WAVELET += ["elliptical-mggd", "elliptical-student", "elliptical-sirv"]
ROTATIONS = ["none", "centre", "mode", "exhaustive"]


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


def evaluations(weft: list[str], recipe: list[str], folder: Path, *flags: str) -> list[Any]:
    """One for each string of `flags`."""

    def run(*arguments: str) -> bytes:
        return subprocess.run([*weft, *arguments], check=True, capture_output=True).stdout

    run("create", "c", *recipe)
    run("ingest", "c", str(folder))
    found = [run("evaluate", "c", "--resample-rounds", "0", *some.split()) for some in flags]
    run("drop", "c", "--yes")
    return [json.loads(line) for line in found]


def preset_cell(weft: list[str], recipe: list[str], folder: Path) -> str:
    [scores] = evaluations(weft, recipe, folder, "--splits 0")
    return f"{scores['anmrr']:.3f} / {100 * scores['arr']:.1f}"


def baseline_cell(distances: Array, labels: Array) -> str:
    """Scores a set whose classes have one size."""
    size = len(labels) // len(set(labels))
    relevant = labels[np.argsort(distances, kind="stable")] == labels[:, None]
    ranks = np.nonzero(relevant)[1] + 1
    ideal, penalty = (size + 1) / 2, 2.5 * size
    anmrr = (np.where(ranks > 2 * size, penalty, ranks).mean() - ideal) / (penalty - ideal)
    return f"{anmrr:.3f} / {100 * np.mean(ranks <= size):.1f}"


def preset_rows(weft: list[str], data: Path) -> Iterator[list[str]]:
    recipes = [(f"multiscale{variant}", "") for variant in ("", "-colour", "-grey")]
    recipes += [(preset, turn) for preset in THESIS for turn in ROTATIONS]
    recipes += [(preset, turn) for preset in WAVELET for turn in ("none", "barycentre")]
    for preset, turn in recipes:
        recipe = ["--signature", preset] + (["--set", f"rotation={turn}"] if turn else [])
        yield [f"`{preset}`", turn, *(preset_cell(weft, recipe, data / name) for name in SETS)]


def baseline_rows(_weft: list[str], data: Path) -> Iterator[list[str]]:
    for method, distances in BASELINES.items():
        cells = []
        for name in SETS:
            paths = sorted((data / name).glob("*/*"))
            images = [np.asarray(cv2.imread(path, cv2.IMREAD_GRAYSCALE)) for path in paths]
            cells.append(baseline_cell(distances(images), np.array([p.parent.name for p in paths])))
        yield [method, "", *cells]


def slide_rows(weft: list[str], data: Path) -> Iterator[list[str]]:
    published = json.loads((Path(__file__).parents[1] / "golden/slides.json").read_text())
    for preset, wavelet, *rates in published:
        cells = []
        for scales, rate in enumerate(rates, 1):
            recipe = ["--signature", preset, "--set", f"wavelet={wavelet}"]
            recipe += ["--set", f"scales={scales}"]
            ours = preset_cell(weft, recipe, data / "vistex").split()[-1]
            cells.append(f"{ours} / {rate:.1f}")
        yield [f"`{preset}`", wavelet, *cells]


def classifier_rows(weft: list[str], data: Path) -> Iterator[list[str]]:
    methods = ["knn", *(f"svm --kernel {kernel}" for kernel in ("cauchy", "root", "thesis"))]
    for name, share in [(SETS[0], 0.5), (SETS[0], 0.8), *((name, 0.2) for name in SETS[1:])]:
        flags = [f"--train-fraction {share} --method {method}" for method in methods]
        found = evaluations(weft, [], data / name, *flags)
        yield [name, f"{100 * share:.0f} %", *(f"{100 * e['accuracy']['mean']:.1f}" for e in found)]


TABLES = {
    "retrieval": preset_rows,
    "baselines": baseline_rows,
    "slides": slide_rows,
    "classifiers": classifier_rows,
}


def measure(table: str, programs: Path, data: Path) -> dict[str, str]:
    with server(programs) as weft:
        return {table: "\n".join(row(*cells) for cells in TABLES[table](weft, data))}
