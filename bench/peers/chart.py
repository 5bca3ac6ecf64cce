"""Draw the lines of `./run bench --peers --json`, from standard input, as an SVG bar chart."""

import json
import math
import sys
from html import escape

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 90, 60, 44, 28
TITLE = "Training steps per second, as a multiple of the faster of PyTorch and JAX"


def chart(leads: dict[str, float]) -> str:
    most = math.ceil(max(leads.values()))
    unit = (WIDTH - LEFT - RIGHT) / most
    bottom = TOP + ROW * len(leads)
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
    for row, (name, lead) in enumerate(leads.items()):
        y = TOP + row * ROW
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{lead * unit:.1f}" height="20" fill="#2f6fde"/>',
            f'<text x="{LEFT + lead * unit + 6:.1f}" y="{y + 15}">{lead:.1f}x</text>',
        ]
    parts.append(f'<path d="M{LEFT + unit:.1f} {TOP - 4}V{bottom}" stroke="#24292f" stroke-dasharray="4"/>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart({row["workload"]: row["ratio"] for row in map(json.loads, sys.stdin)}))
