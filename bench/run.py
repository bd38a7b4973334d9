"""Runs the benchmark programs of a build, and prints one row for each case.

A row gives the time of impetus for one item, and each other contender's time as a multiple of it.
Each time is the least over interleaved repetitions: the one that other work disturbed least.
Google Benchmark's JSON stays beside the programs.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import derivatives
import ensembles
import gromacs
import linkages
import odes
import planets
import work_precision

SOURCE = Path(__file__).resolve().parent.parent

HOW_TO_GET_PEERS = """\
LAMMPS and GROMACS take part where their programs lmp and gmx are installed.
REBOUND and heyoka were not found. To compare with them:
  micromamba create -y -p $PWD/build/peers -c conda-forge rebound heyoka cxx-compiler libboost-devel tbb-devel
  IMPETUS_PEERS=$PWD/build/peers ./run bench"""


def print_row(case, times, unit="ns"):
    ours = times.pop("impetus", None)
    if ours is None:
        print(f"{case:44}{'not reached':>13}   " + ", ".join(f"{n} {t:.3g} {unit}" for n, t in times.items()))
        return
    ratios = ", ".join(f"{name} {time / ours:.2f}x" for name, time in times.items())
    print(f"{case:44}{ours:10.4g} {unit:2}   {ratios}", flush=True)


# For each case, LAMMPS's script and the arguments of each of its runs.
LAMMPS_RUNS = {
    "Lennard-Jones melt, N = 32000": ("melt.lammps", [[]] * 5),
    "Kremer-Grest melt, N = 32000": ("polymers.lammps", [["-var", "skin", s] for s in ("0.4", "0.6", "0.8", "1")] * 3),
}


def lammps_time(script, runs, directory):
    """The fewest nanoseconds an atom, by LAMMPS's own clock, which leaves out its set-up."""
    command = ["lmp", "-sf", "opt", "-log", "none", "-in", SOURCE / "bench" / script]
    outputs = [subprocess.run(command + more, check=True, capture_output=True, text=True, cwd=directory).stdout
               for more in runs]
    return min(float(re.search(r"Loop time of (\S+)", text)[1]) for text in outputs) * 1e9 / 32000


def measure(program, only):
    output = program.with_suffix(".json")
    subprocess.run(
        [program, f"--benchmark_out={output}", f"--benchmark_filter={only}",
         "--benchmark_repetitions=7", "--benchmark_min_time=0.03",
         "--benchmark_enable_random_interleaving=true"],
        check=True, capture_output=True, text=True, cwd=program.parent)
    runs = json.loads(output.read_text(encoding="utf-8"))["benchmarks"]
    cases = {}
    for run in sorted(runs, key=lambda run: run["family_index"]):
        if run["run_type"] == "iteration":
            case, contender = run["name"].split("/")[:2]
            times = cases.setdefault(case, {})
            each = run["real_time"] / run["items"]
            times[contender] = min(each, times.get(contender, each))
    for case, times in cases.items():
        if case in LAMMPS_RUNS and shutil.which("lmp"):
            times["LAMMPS"] = lammps_time(*LAMMPS_RUNS[case], program.parent)
        print_row(case, times)


def compile_time(build):
    """The README's first program against the same problem in odeint, with this build's flags at -O2.

    Also the same with Adaptive, and a file with nothing but the headers of Eigen and xsimd.
    """
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    command = next(c["command"] for c in commands if c["file"].endswith("fixed_steps.cpp")).split()
    flags = command[: command.index("-o")] + ["-O2", "-w", "-c", "-o", os.devnull]
    ours = build / "first_program.cpp"
    readme = (SOURCE / "README.md").read_text(encoding="utf-8")
    ours.write_text(re.search(r"```cpp\n(.*?)```", readme, re.S)[1], encoding="utf-8")
    adaptive, headers = build / "first_adaptive.cpp", build / "only_headers.cpp"
    adaptive.write_text(re.sub(r"Rk4{.*?}", "Adaptive{}", ours.read_text(encoding="utf-8")), encoding="utf-8")
    headers.write_text("#include <Eigen/Geometry>\n#include <xsimd/xsimd.hpp>\n", encoding="utf-8")
    programs = {"impetus": ours, "odeint": SOURCE / "bench/first_program_odeint.cpp",
                "with Adaptive": adaptive, "Eigen and xsimd alone": headers}
    times = {}
    for _ in range(3):
        for name, path in programs.items():
            start = time.perf_counter()
            subprocess.run([*flags, path], check=True)
            seconds = time.perf_counter() - start
            times[name] = min(seconds, times.get(name, seconds))
    print_row("compiling the first program", times, "s")


def two_ranks(build):
    """Two ranks against one, each with one thread, on this machine."""
    times = {}
    for ranks in "1", "2":
        command = ["mpirun", "--allow-run-as-root", "--mca", "btl", "self,vader", "-n", ranks, "--oversubscribe", build / "bench/ranks"]
        output = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        for case, seconds in (line.split(":") for line in output.stdout.splitlines()):
            times.setdefault(f"two ranks, {case}", {})["impetus" if ranks == "2" else "one rank"] = float(seconds)
    for case, each in times.items():
        print_row(case, each, "s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("suites", nargs="*", help="all by default; a wrong name lists them")
    parser.add_argument("--only", default=".", help="a regular expression for case/contender")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    programs = {p.name.removeprefix("bench_"): p for p in sorted(build.glob("bench/bench_*")) if not p.suffix}
    known = [*programs, "compile_time", "derivatives", "energy_drift", "ensemble", "files", "gromacs", "linkages", "moon", "odes", "pile", "planets", "ranks", "tree", "work_precision"]
    for suite in set(arguments.suites) - set(known):
        parser.error(f"there is no suite {suite}; there are: {', '.join(known)}")

    print(f"{'case':44}{'impetus':>13}   the others' time over ours")
    for suite in arguments.suites or known:
        if suite == "compile_time":
            compile_time(build)
        elif suite in ("energy_drift", "files", "moon", "pile", "tree"):
            subprocess.run([build / "bench" / suite], check=True, cwd=build / "bench")
        elif suite == "derivatives":
            derivatives.report(build)
        elif suite == "ensemble":
            ensembles.report(build)
        elif suite == "gromacs":
            gromacs.report(build)
        elif suite == "linkages":
            linkages.report(build)
        elif suite == "odes":
            odes.report(build)
        elif suite == "planets":
            planets.report(build)
        elif suite == "ranks":
            two_ranks(build)
        elif suite == "work_precision":
            work_precision.report(work_precision.measure(build))
        else:
            measure(programs[suite], arguments.only)
    if not os.environ.get("IMPETUS_PEERS"):
        print(HOW_TO_GET_PEERS)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr or ''}")
