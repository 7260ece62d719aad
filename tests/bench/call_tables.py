"""Tables of what calls_bench.cc measured."""

import re
from collections import defaultdict
from typing import Any

WAYS = ["library", "grpc", "gateway", "command"]
# Their work is the product of two things that both grow: items, tiles, windows or graph nodes.
OF_PAIRS = r"Evaluate|Tune|FindDuplicates|Cluster|ClassifyScene|Segment, by c|Search, re-ranked"
LONG_MILLISECONDS = 20

# Milliseconds by call, scale and interface.
Times = dict[str, dict[int, dict[str, float]]]


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def rounded(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    return f"{milliseconds:,.{0 if milliseconds >= 10 else 1 if milliseconds >= 1 else 2}f}"


def call_rows(times: Times) -> str:
    return "\n".join(
        row(call, *(rounded(times[call][scale].get(way)) for scale in (1, 10) for way in WAYS))
        for call in sorted(times)
    )


def preset_row(preset: str, times: Times) -> str:
    def growth(of_pairs: bool) -> str:
        ratios = [
            by_scale[10]["grpc"] / by_scale[1]["grpc"]
            for call, by_scale in times.items()
            if bool(re.match(OF_PAIRS, call)) == of_pairs
        ]
        return f"{max(ratios):.0f}"

    def overhead(way: str) -> str:
        ratios = [
            by_way[way] / by_way["library"]
            for by_scale in times.values()
            for by_way in by_scale.values()
            if way in by_way and by_way["library"] >= LONG_MILLISECONDS
        ]
        return f"{max(ratios):.1f}"

    extraction = [rounded(times[call][1]["grpc"]) for call in ("Extract", "Extract, masked")]
    return row(f"`{preset}`", *extraction, *map(overhead, WAYS[1:]), growth(False), growth(True))


def tables(figures: dict[str, Any]) -> dict[str, str]:
    presets: dict[str, Times] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for name, value in figures.items():
        if match := re.fullmatch(r"EveryCall/([^/]+)/(\d+)/([^/]+)/(\w+)", name):
            preset, scale, call, way = match.groups()
            presets[preset][call][int(scale)][way] = value
    return {
        "calls": call_rows(presets["multiscale"]),
        "presets": "\n".join(preset_row(preset, times) for preset, times in presets.items()),
    }
