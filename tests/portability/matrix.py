"""Builds and runs tour.cpp in each configuration, with strict warnings, and checks the headers.

Arguments: a folder to work in, a prefix that holds Eigen 5 and xsimd 14, and optionally a regular
expression that chooses among the checks.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK, NEWEST = (Path(argument).resolve() for argument in sys.argv[1:3])
WANTED = sys.argv[3] if len(sys.argv) > 3 else ""

STRICT = f"-std=c++20 -I{ROOT}/include -I{ROOT}/examples -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast -Werror"
# GCC's optimizer raises these falsely inside Eigen.
GCC = "-Wno-array-bounds -Wno-stringop-overread"
DEBIAN = "-isystem /usr/include/eigen3"
LATEST = f"-isystem {NEWEST}/include/eigen3 -isystem {NEWEST}/include"
QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu"
ARM = f"aarch64-linux-gnu-g++ {GCC} -Wno-psabi -fopenmp -idirafter /usr/include"
# It must see xsimd, and no other header of the host's. GCC's stack is not aligned for AVX there.
MINGW = f"x86_64-w64-mingw32-g++-posix {GCC} -include windows.h -isystem {WORK}/xsimd -static -fopenmp -Wa,-mbig-obj"
(WORK / "xsimd").mkdir(parents=True, exist_ok=True)
if not (WORK / "xsimd/xsimd").exists():
    (WORK / "xsimd/xsimd").symlink_to("/usr/include/xsimd")

# The compiler with its flags, what starts the program, and what the processor must have.
TOURS = {
    "GCC, SSE2": (f"g++ {GCC} {DEBIAN} -fopenmp", "", ""),
    "GCC, AVX2, no OpenMP": (f"g++ {GCC} {DEBIAN} -march=haswell", "", "avx2"),
    "GCC, AVX-512": (f"g++ {GCC} {DEBIAN} -march=skylake-avx512 -fopenmp", "", "avx512vl"),
    "GCC, Eigen alone": (f"g++ {GCC} {DEBIAN} -DIMPETUS_NO_XSIMD -fopenmp", "", ""),
    "GCC, NEON": (f"{ARM} {DEBIAN}", QEMU, ""),
    "GCC, Eigen 5, xsimd 14": (f"g++ {GCC} {LATEST} -march=native -fopenmp", "", ""),
    "Clang, AVX2, Eigen 5, xsimd 14": (f"clang++-19 {LATEST} -march=haswell -fopenmp", "", "avx2"),
    "Clang, libc++": (f"clang++-19 {DEBIAN} -stdlib=libc++ -march=native", "", ""),
    "MinGW, after windows.h, under Wine": (f"{MINGW} {DEBIAN}", "WINEDEBUG=-all WINEPREFIX=$PWD/wine wine", ""),
    "GCC, Eigen's indices as int": (f"g++ {GCC} {DEBIAN} -DEIGEN_DEFAULT_DENSE_INDEX_TYPE=int -Wno-conversion", "", ""),
    "Clang, thread sanitizer": (f"clang++-19 {DEBIAN} -march=native -fopenmp -fsanitize=thread",
                                "OMP_TOOL_LIBRARIES=/usr/lib/llvm-19/lib/libarcher.so TSAN_OPTIONS=ignore_noninstrumented_modules=1 setarch -R", ""),
}

MPI = subprocess.getoutput("mpicxx --showme:compile").replace("-I", "-isystem ") + " -DOMPI_SKIP_MPICXX"
HEADERS = sorted(path for path in ROOT.glob("include/impetus/**/*.hpp") if not path.name.endswith(("open_header.hpp", "close_header.hpp")))
# At -O3 GCC 12 warns falsely of "x" + std::string(...), so the headers write 'x' there, or append.
CHECKS = {}
for name, (compiler, runner, needed) in TOURS.items():
    build = f"{compiler.split()[0]} {STRICT} {compiler.partition(' ')[2]} -O3 {ROOT}/tests/portability/tour.cpp -o tour.exe"
    if needed in Path("/proc/cpuinfo").read_text(encoding="utf-8"):
        CHECKS[name] = f"{build} && OMP_NUM_THREADS=3 {runner} ./tour.exe"
    else:
        CHECKS[f"{name}, built but not run, since this processor lacks {needed}"] = build
CHECKS["two files link"] = (
    f"echo 'int main() {{}}' | cat - {ROOT}/include/impetus/io.hpp | grep -v pragma > a.cpp && grep -v main a.cpp > b.cpp && "
    f"g++ {STRICT} {DEBIAN} a.cpp b.cpp")
CHECKS["-ffast-math is refused"] = (
    f"g++ {STRICT} {DEBIAN} -ffast-math -E -x c++ {ROOT}/include/impetus/impetus.hpp 2>&1 >/dev/null | grep 'Build without it'")
for header in HEADERS:
    name = header.relative_to(ROOT / "include")
    CHECKS[f"{name} alone"] = f"echo '#include <{name}>' | g++ {STRICT} {DEBIAN} {MPI} -fsyntax-only -x c++ -"


def passes(name):
    folder = WORK / re.sub(r"\W+", "_", name)
    folder.mkdir(parents=True, exist_ok=True)
    result = subprocess.run(CHECKS[name], shell=True, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(f"{name}: {'ok' if result.returncode == 0 else 'FAILED' + os.linesep + result.stdout}", flush=True)
    return result.returncode == 0


chosen = [name for name in CHECKS if re.search(WANTED, name)]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(0 if chosen and all(list(pool.map(passes, chosen))) else 1)
