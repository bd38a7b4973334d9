"""CSV, XYZ and SVG files in pandas, ASE and an XML parser, and theirs in our readers."""

import subprocess
import unittest
from xml.etree import ElementTree

import ase.constraints
import ase.io
import numpy
import pandas

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & {{data}} '\\ é"
POSITION = [0.1 + 0.2, -1e-300, 2 / 3]
VELOCITY = [1e22 / 7, 5e-324, 0]


class Tables(unittest.TestCase):
    program = None

    def as_we_read(self, path):
        subprocess.run([self.program, path, "copy.csv"], check=True)
        return pandas.read_csv("copy.csv", float_precision="round_trip")

    def test_pandas_reads_every_digit(self):
        table = pandas.read_csv("table.csv", float_precision="round_trip")
        self.assertEqual(len(table), 22)
        self.assertEqual(table.iloc[-1][HOSTILE], 10 / 3)
        self.assertEqual(list(table.iloc[-1])[:11], [10, 1, 1 / 3, 1 / 7, 0.01, *POSITION, *VELOCITY])

    def test_we_read_what_pandas_writes(self):
        table = pandas.read_csv("table.csv", float_precision="round_trip")
        motion = ["time", "body", "mass", "x", "y", "z", "vx", "vy", "vz"]
        for options in {}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "index": False}:
            table[motion[::-1]].to_csv("theirs.csv", **options)
            pandas.testing.assert_frame_equal(self.as_we_read("theirs.csv")[motion], table[motion], check_exact=True)

    def test_ase_reads_every_frame(self):
        frames = ase.io.read("atoms.xyz", index=":")
        self.assertEqual([atoms.info["Time"] for atoms in frames], list(range(11)))
        last = frames[-1]
        self.assertEqual(last.get_chemical_symbols(), ["Ar", "X"])
        self.assertEqual(last.positions.tolist(), [[1, 0, 0], POSITION])
        self.assertEqual(last.arrays["velo"][1].tolist(), VELOCITY)
        self.assertEqual(last.get_masses().tolist(), [1, 1 / 3])
        self.assertEqual([value for key, value in last.info.items() if "script" in key], [10 / 3])
        self.assertFalse(last.pbc.any())

    def test_ase_reads_ions_in_a_flat_box(self):
        salt = ase.io.read("salt.xyz")
        self.assertEqual(salt.get_chemical_symbols(), ["Cl", "Na", "X"])
        self.assertEqual(list(salt.arrays["species_name"]), ["Cl-", "Na+", "big%20bead"])
        self.assertEqual(salt.get_velocities().tolist(), [[1, -2, 0], [0, 0, 0], [0.5, 0, 0]])
        self.assertEqual([salt.info["stress_"], salt.info["virial_"]], [1.5, 2.5])
        self.assertEqual(salt.pbc.tolist(), [True, True, False])
        self.assertEqual(salt.cell.lengths().tolist(), [4, 5, 0.5])
        self.assertEqual(salt.constraints[0].get_indices().tolist(), [1])

    def test_we_read_what_ase_writes(self):
        ase.io.write("again.xyz", ase.io.read("salt.xyz"))
        pandas.testing.assert_frame_equal(self.as_we_read("again.xyz"), self.as_we_read("salt.xyz"))

        atoms = ase.Atoms(numbers=range(1, 119), cell=[4, 5, 6], pbc=True)
        atoms.constraints = ase.constraints.FixAtoms([7])
        atoms.set_velocities(numpy.arange(3.0 * 118).reshape(-1, 3))
        ase.io.write("elements.xyz", atoms)
        table = self.as_we_read("elements.xyz")
        numpy.testing.assert_array_equal(table["mass"], atoms.get_masses())
        self.assertEqual(list(table.index[table["pinned"] == 1]), [7])
        numpy.testing.assert_allclose(table[["vx", "vy", "vz"]], atoms.get_velocities(), rtol=1e-9)
        self.assertEqual(list(table.iloc[0][["box x", "box y", "box z"]]), [4, 5, 6])

    def test_svg_is_xml_and_its_titles_are_text(self):
        self.assertIn(HOSTILE, ElementTree.parse("plot.svg").getroot().itertext())
        self.assertIn("20 \ufffdC \ufffd\ufffd\ufffd \U0001d70b", ElementTree.parse("latin1.svg").getroot().itertext())
