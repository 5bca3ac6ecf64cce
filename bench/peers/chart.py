"""Draw up to three files from `./run bench --peers --json` as an SVG bar chart.

Each file's name, without its suffix, labels its bars.
"""

import json
import math
import sys
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 90, 60, 64, 16, 10
COLOURS = ("#2f6fde", "#e8892b", "#2da44e")
TITLE = "Training steps per second, as a multiple of the faster of PyTorch and JAX"


def read_leads(path: Path) -> dict[str, float]:
    return {row["workload"]: row["ratio"] for row in map(json.loads, path.read_text().splitlines())}


def chart(runs: dict[str, dict[str, float]]) -> str:
    names = list(dict.fromkeys(name for leads in runs.values() for name in leads))
    most = math.ceil(max(max(leads.values()) for leads in runs.values()))
    unit = (WIDTH - LEFT - RIGHT) / most
    group = BAR * len(runs) + GAP
    bottom = TOP + group * len(names)
    style = 'font-family="sans-serif" font-size="13" fill="#24292f"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" {style}>',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="24" font-size="15">{TITLE}</text>',
    ]
    for tick in range(most + 1):
        x = LEFT + tick * unit
        parts.append(f'<path d="M{x:.1f} {TOP - 4}V{bottom}" stroke="#d0d7de"/>')
        parts.append(f'<text x="{x:.1f}" y="{bottom + 18}" text-anchor="middle">{tick}x</text>')
    for row, name in enumerate(names):
        y = TOP + row * group + BAR * len(runs) // 2 + 4
        parts.append(f'<text x="{LEFT - 10}" y="{y}" text-anchor="end">{escape(name)}</text>')
    for run, (label, leads) in enumerate(runs.items()):
        colour = f'fill="{COLOURS[run]}"'
        parts.append(f'<text x="{LEFT + 190 * run}" y="46" {colour}>■ {escape(label)}</text>')
        for name, lead in leads.items():
            y = TOP + names.index(name) * group + run * BAR
            parts += [
                f'<rect x="{LEFT}" y="{y}" width="{lead * unit:.1f}" height="{BAR - 1}" {colour}/>',
                f'<text x="{LEFT + lead * unit + 6:.1f}" y="{y + 12}">{lead:.1f}x</text>',
            ]
    parts.append(f'<path d="M{LEFT + unit:.1f} {TOP - 4}V{bottom}" stroke="#24292f" stroke-dasharray="4"/>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart({path.stem: read_leads(path) for path in map(Path, sys.argv[1:])}))
