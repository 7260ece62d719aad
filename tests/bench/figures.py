"""Fills in figures.md, and writes it to docs. Usage: figures.py REGEX

The template has {NAME:FORMAT} for a figure, {1/NAME:FORMAT} for its inverse, and {NAME:} for text.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import accuracy
import call_tables

Figures = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
PROGRAMS, RESULTS = ROOT / "build/bin", ROOT / "build/figures"
DATA = ROOT.parent / "shared/data"
TESTS = "Retrieval.*:PublishedScores.Outex*:Segment.Meets*"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def name_of(benchmark: str) -> str:
    return benchmark.split("/iterations")[0]


def run_benchmark(benchmark: str) -> Figures:
    """Each has a process of its own, so that none inherits another's memory."""
    with tempfile.NamedTemporaryFile("r") as file:
        flags = [f"--benchmark_filter=^{benchmark}$", f"--benchmark_out={file.name}"]
        output_of(PROGRAMS / "weft-bench", *flags)
        [result] = json.load(file)["benchmarks"]
    if result.get("error_occurred"):
        sys.exit(f"{benchmark}: {result['error_message']}")
    return {f"{name_of(benchmark)}/{key}": value for key, value in result.items()}


def run_tests() -> Figures:
    text = output_of(PROGRAMS / "end_to_end_tests", f"--gtest_filter={TESTS}")
    return {name: float(value) for name, value in re.findall(r"figure: (.+) = (.+)", text)}


def machine() -> Figures:
    models = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return {"machine": f"{os.cpu_count()} cores ({', '.join(set(models))})"}


def parts() -> dict[str, Callable[[], Figures]]:
    found: dict[str, Callable[[], Figures]] = {"Machine": machine, "Scores/tests": run_tests}
    for table in accuracy.TABLES:
        found[f"Scores/{table}"] = functools.partial(accuracy.measure, table, PROGRAMS, DATA)
    for benchmark in output_of(PROGRAMS / "weft-bench", "--benchmark_list_tests").split():
        found[name_of(benchmark)] = functools.partial(run_benchmark, benchmark)
    return found


def filled(template: str, figures: Figures) -> str:
    def fill(match: re.Match[str]) -> str:
        inverse, name, form = match.groups()
        return format(1 / figures[name] if inverse else figures[name], form)

    return re.sub(r"\{(1/)?([^{}]+):([^{}:]*)\}", fill, template)


def main(wanted: str) -> None:
    RESULTS.mkdir(exist_ok=True)
    figures: Figures = {}
    missing = []
    for name, measure in parts().items():
        saved = RESULTS / f"{name.replace('/', '_')}.json"
        if re.search(wanted, name):
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            saved.write_text(json.dumps(measure(), indent=1))
        if saved.exists():
            figures |= json.loads(saved.read_text())
        else:
            missing.append(name)
    if missing:
        sys.exit(f"The results are in {RESULTS}. The page also needs {', '.join(missing)}.")
    figures |= call_tables.tables(figures)
    page = filled(Path(__file__).with_name("figures.md").read_text(), figures)
    (ROOT / "docs/figures.md").write_text(page)


if __name__ == "__main__":
    main(sys.argv[1])
