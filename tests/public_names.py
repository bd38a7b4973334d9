"""Fails if the namespace impetus holds a name that docs/reference.md does not."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
listing = subprocess.check_output(
    f"clang++-19 -std=c++20 -I{ROOT}/include -isystem /usr/include/eigen3 $(mpicxx --showme:compile) -include impetus/io.hpp "
    "-include impetus/parallel/mpi.hpp -fsyntax-only -Xclang -ast-list -x c++ /dev/null", shell=True, text=True)
# Clang lists the parameters of concepts and aliases too, nearly all of which are single letters.
names = set(re.findall(r"^impetus::(?:toolkit::)?(\w\w+)$", listing, re.M)) - {"detail", "observer", "time", "Law"}
reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
missing = names - set(re.findall(r"\w+", " ".join(re.findall(r"`[^`]*`", reference))))
if missing or "Simulation" not in names:
    sys.exit(f"Add to docs/reference.md, or move into impetus::detail: {', '.join(sorted(missing))}")
