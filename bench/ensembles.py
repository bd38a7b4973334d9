"""Runs the programs of pendulums.hpp, and prints each run's time and error."""

import statistics
import subprocess


def report(build):
    rows = []
    for program in build / "bench/ensemble", build / "bench/heyoka_ensemble":
        if program.exists():
            lines = subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()
            rows += [line.split(",") for line in lines]
    reference, *rows = rows
    errors = [[abs(float(a) - float(b)) for a, b in zip(row[3:], reference[3:])] for row in rows]
    # A member is regular if an error of the first run, about 1e-9 a step, has not grown.
    regular = [k for k, error in enumerate(errors[0]) if error < 1e-6]
    print(f"\n4,096 driven pendulums          setting   seconds   median error of the {len(regular)} regular ones")
    for (name, setting, seconds, *_), error in zip(rows, errors):
        print(f"{name:30} {setting:>8} {float(seconds):9.3f} {statistics.median(error[k] for k in regular):10.1e}")
