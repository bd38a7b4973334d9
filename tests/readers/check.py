"""Opens the library's files with the programs that users have: check.py FILES_PROGRAM [unittest arguments]"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pages import InChromium, InFirefox, OnAPhone
from tables import Tables

Tables.program = Path(sys.argv.pop(1)).resolve()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("index.html").write_text("<title>the index</title>", encoding="utf-8")
    subprocess.run([Tables.program], check=True)
    unittest.main()
