"""Reads the library's files back with the programs that users have: check.py WRITE_FILES"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import ase.io
import pandas

from browser import chromium

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & {{data}} '\\ é"
POSITION = [0.1 + 0.2, -1e-300, 2 / 3]
VELOCITY = [1e22 / 7, 5e-324, 0]
DRIVER = Path(__file__).with_name("drive.js").read_text(encoding="utf-8")


def drive(page):
    driven = Path("driven.html")
    driven.write_text(f"{Path(page).read_text(encoding='utf-8')}<script>{DRIVER}</script>", encoding="utf-8")
    dom = chromium(driven, "--dump-dom", "--window-size=1000,1200")
    return json.loads(unquote(re.search(r"<body>SEEN (\S+) END", dom)[1]))


class Readers(unittest.TestCase):
    def test_pandas_reads_every_digit(self):
        table = pandas.read_csv("table.csv", float_precision="round_trip")
        self.assertEqual(len(table), 22)
        self.assertEqual(list(table.columns)[-1], HOSTILE)
        self.assertEqual(list(table.iloc[-1]), [10, 1, 1 / 3, 1 / 7, 0.01, *POSITION, *VELOCITY, 10 / 3])

    def test_ase_reads_every_frame(self):
        frames = ase.io.read("atoms.xyz", index=":")
        self.assertEqual([atoms.info["Time"] for atoms in frames], list(range(11)))
        last = frames[-1]
        self.assertEqual(last.get_chemical_symbols(), ["Ar", "X"])
        self.assertEqual(last.positions.tolist(), [[1, 0, 0], POSITION])
        self.assertEqual(last.arrays["velo"][1].tolist(), VELOCITY)
        self.assertEqual(last.get_masses().tolist(), [1, 1 / 3])
        self.assertIn(10 / 3, last.info.values())

    def test_svg_is_xml_and_its_titles_are_text(self):
        self.assertIn(HOSTILE, ElementTree.parse("plot.svg").getroot().itertext())

    def test_the_player_obeys_its_controls(self):
        seen = drive("page.html")
        self.assertEqual([seen["title"], seen["heading"], seen["images"]], [HOSTILE, HOSTILE, 0])
        first, quarter, last = seen["x"]
        self.assertGreater(last - first, 100)
        self.assertAlmostEqual(quarter, first + (last - first) / 4, delta=2)
        self.assertEqual(seen["clock"], "2 s")
        self.assertAlmostEqual(seen["cursor"], 72 + 0.2 * 390, delta=0.1)
        self.assertEqual(seen["tip"], f"{HOSTILE}\ntime = 2 s\n{HOSTILE} = -0.6 {HOSTILE}")
        middle = seen["middle"]
        self.assertAlmostEqual(seen["zoomed"] - middle, (last - middle) / 2, delta=3)
        self.assertAlmostEqual(seen["turned"] - middle, middle - seen["zoomed"], delta=5)

    def test_a_thousand_bodies_play_unthinned(self):
        self.assertNotIn("Thinned", Path("crowd.html").read_text(encoding="utf-8"))
        seen = drive("crowd.html")
        self.assertEqual(seen["clock"], "2 s")
        print(f"1,000 bodies: {seen['frameMilliseconds']:.1f} ms a frame")


if __name__ == "__main__":
    writer = Path(sys.argv.pop(1)).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([writer], check=True)
        unittest.main()
