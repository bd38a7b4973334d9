"""Prints Google Benchmark's JSON files as one row for each case.

A row gives the time of impetus for one item, and each other contender's time as a multiple of it.
Each time is the least over the repetitions, which is the one that other work disturbed least.
"""

import json
import sys


def best_times(paths):
    cases = {}
    for path in paths:
        with open(path, encoding="utf-8") as file:
            runs = json.load(file)["benchmarks"]
        for run in sorted(runs, key=lambda run: run["family_index"]):
            if run["run_type"] == "iteration":
                case, contender = run["name"].split("/")[:2]
                times = cases.setdefault(case, {})
                time = run["real_time"] / run["items"]
                times[contender] = min(time, times.get(contender, time))
    return cases


def main():
    print(f"{'case':34}{'impetus':>12}   the others' time over ours")
    for case, times in best_times(sys.argv[1:]).items():
        ours = times.pop("impetus")
        ratios = ", ".join(f"{name} {time / ours:.2f}x" for name, time in times.items())
        print(f"{case:34}{ours:9.3g} ns   {ratios}")


if __name__ == "__main__":
    main()
