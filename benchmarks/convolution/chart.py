"""Reads the JSON of caffe.py or run.py, and writes a bar chart as SVG: one panel for each workload."""

import json
import sys
from html import escape

ROW, LABELS, BARS, WIDTH = 20, 170, 460, 700


def colour(port: str) -> str:
    return "#2f6fdb" if port.startswith("cudamend") else "#d9822b" if "PyTorch" in port else "#8a929c"


def main() -> None:
    marks, top = [], 0
    for title, ports in json.load(sys.stdin)["workloads"].items():
        top += ROW + 8
        marks.append(f'<text x="10" y="{top}" font-weight="bold">{escape(title)} (ms)</text>')
        slowest = max(result["ms"] for result in ports.values())
        for port, result in ports.items():
            top += ROW
            length = round(BARS * result["ms"] / slowest)
            marks += [
                f'<text x="{LABELS - 8}" y="{top}" text-anchor="end">{escape(port)}</text>',
                f'<rect x="{LABELS}" y="{top - 12}" width="{length}" height="15" fill="{colour(port)}"/>',
                f'<text x="{LABELS + length + 6}" y="{top}">{result["ms"]:.3g}</text>',
            ]
    size = f'width="{WIDTH}" height="{top + ROW}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', *marks, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
