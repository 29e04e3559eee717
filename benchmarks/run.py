"""Print the table in docs/performance.md: ``python benchmarks/run.py [SUITE...]``."""

import sys
from importlib import import_module

SUITES = [
    "start_up",
    "edit_metrics",
    "correlations",
    "agreement",
    "topic_quality",
    "topic_speed",
    "preserved",
    "novelty",
    "explorer",
    "benchmark_run",
    "generation",
]

if __name__ == "__main__":
    print("| Job | Peer | storylab | Result | Target |\n|:--|:--|--:|--:|--:|")
    for suite in sys.argv[1:] or SUITES:
        for *cells, met in import_module(suite).results():
            print("| " + " | ".join(cells) + (" |" if met else " (missed) |"), flush=True)
