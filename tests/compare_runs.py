"""bench/compare.py passes noise, and fails a regression, a lost case and a broken file."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

COMPARE = Path(__file__).resolve().parent.parent / "bench/compare.py"


def run_of(case, times):
    rows = [{"name": f"{case}/impetus/real_time", "run_type": "iteration", "real_time": t, "items": 1} for t in times]
    return json.dumps({"benchmarks": rows})


def verdict(new):
    with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as after:
        Path(before, "bench_a.json").write_text(run_of("step", [10, 12, 15]), encoding="utf-8")
        Path(after, "bench_a.json").write_text(new, encoding="utf-8")
        result = subprocess.run([sys.executable, COMPARE, before, after], capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


for new, code, words in [
    ("\ufeff" + run_of("step", [13, 20, 20]), 0, "1.30x"),
    (run_of("step", [14, 14, 14]), 1, "SLOWER"),
    (run_of("other", [1]), 1, "MISSING"),
    (run_of("step", [1])[:-3], 1, "not a finished benchmark run"),
]:
    found = verdict(new)
    assert found[0] == code and words in found[1], found
