"""Compares two benchmark runs, and fails if impetus has become slower by more than their noise.

Each run is a folder of Google Benchmark's JSON, such as a copy of build/bench/bench. A case has
regressed if even its fastest new repetition is slower than the median old one, by over the margin.
"""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path


def times_in(folder):
    times = defaultdict(list)
    for path in sorted(folder.glob("bench_*.json")):
        try:
            for run in json.loads(path.read_text(encoding="utf-8-sig"))["benchmarks"]:
                case, contender = run["name"].split("/")[:2]
                if run["run_type"] == "iteration" and contender == "impetus":
                    times[case].append(run["real_time"] / run["items"])
        except (ValueError, KeyError, TypeError) as error:
            sys.exit(f"{path} is not a finished benchmark run: {error!r}")
    if not times:
        sys.exit(f"{folder} holds no bench_*.json with times of impetus.")
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--margin", type=float, default=0.1, help="as a fraction; 0.1 by default")
    arguments = parser.parse_args()
    old, new = times_in(arguments.old), times_in(arguments.new)
    failed = False
    for case, before in old.items():
        if case not in new:
            print(f"{case:44}        MISSING")
            failed = True
            continue
        slower = min(new[case]) > statistics.median(before) * (1 + arguments.margin)
        failed |= slower
        print(f"{case:44}{min(new[case]) / min(before):6.2f}x{' SLOWER' if slower else ''}")
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
