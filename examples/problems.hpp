#pragma once

#include <array>
#include <vector>

// Published gravitational test problems, shared by the examples, the tests and the benchmarks.
// The end positions come from a Taylor method in 113-bit and 150-bit arithmetic.
namespace problems {

using Triple = std::array<double, 3>;

struct Particle {
  double mass;
  Triple position;
  Triple velocity;
};

struct Gravitating {
  double G;
  std::vector<Particle> bodies;
  double end_time;
  std::vector<Triple> end_positions;
};

/// The Sun, Jupiter, Saturn, Uranus, Neptune and Pluto, in AU, days and solar masses.
/// E. Hairer, C. Lubich and G. Wanner, Geometric Numerical Integration, 2nd ed., section I.2.4.
inline const Gravitating outer_solar_system{
    .G = 0.000295912208286,
    .bodies = {{1.00000597682, {0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}},
               {0.000954786104043,
                {-3.5023653, -3.8169847, -1.5507963},
                {0.00565429, -0.0041249, -0.00190589}},
               {0.000285583733151,
                {9.0755314, -3.0458353, -1.6483708},
                {0.00168318, 0.00483525, 0.00192462}},
               {4.37273164546e-05,
                {8.310142, -16.2901086, -7.2521278},
                {0.00354178, 0.00137102, 0.00055029}},
               {5.17759138449e-05,
                {11.4707666, -25.7294829, -10.8169456},
                {0.0028893, 0.00114527, 0.00039677}},
               {7.692307692307693e-09,
                {-15.5387357, -25.2225594, -3.1902382},
                {0.00276725, -0.00170702, -0.00136504}}},
    .end_time = 200000,
    .end_positions = {{1.2358425423546087, -0.489943821144275, -0.2461053618143213},
                      {2.6110795701128633, -5.079525496787987, -2.2447206778530573},
                      {-7.669136247391309, -4.052052245487825, -1.3311156697113815},
                      {-5.824743949847743, 15.337173753572523, 6.782463409917608},
                      {20.66398024751502, 20.582956042459866, 7.894795414748202},
                      {36.5669506988226, -13.767684401259626, -15.043469221823264}}};

/// Seven bodies in the plane, with close encounters. Problem PLEI of the Test Set for IVP Solvers.
inline const Gravitating pleiades{
    .G = 1.0,
    .bodies = {{1.0, {3.0, 3.0, 0.0}, {0.0, 0.0, 0.0}},
               {2.0, {3.0, -3.0, 0.0}, {0.0, 0.0, 0.0}},
               {3.0, {-1.0, 2.0, 0.0}, {0.0, 0.0, 0.0}},
               {4.0, {-3.0, 0.0, 0.0}, {0.0, -1.25, 0.0}},
               {5.0, {2.0, 0.0, 0.0}, {0.0, 1.0, 0.0}},
               {6.0, {-2.0, -4.0, 0.0}, {1.75, 0.0, 0.0}},
               {7.0, {2.0, 4.0, 0.0}, {-1.5, 0.0, 0.0}}},
    .end_time = 3,
    .end_positions = {{0.37061391439705127, -3.943437585517392, 0.0},
                      {3.237284092057233, -3.27138097397255, 0.0},
                      {-3.222559032418323, 5.225081843456544, 0.0},
                      {0.6597091455775308, -2.5906124349774693, 0.0},
                      {0.342558170715658, 1.1982136933922747, 0.0},
                      {1.562172101400631, -0.24296823449358235, 0.0},
                      {-0.7003092922212495, 1.0914492404289797, 0.0}}};

/// Masses 3, 4 and 5, released from rest. V. Szebehely and C. F. Peters, Astron. J. 72 (1967) 876.
inline const Gravitating pythagorean{
    .G = 1.0,
    .bodies = {{3.0, {1.0, 3.0, 0.0}, {0.0, 0.0, 0.0}},
               {4.0, {-2.0, -1.0, 0.0}, {0.0, 0.0, 0.0}},
               {5.0, {1.0, -1.0, 0.0}, {0.0, 0.0, 0.0}}},
    .end_time = 30,
    .end_positions = {{0.8563404988973161, 2.28709366369625, 0.0},
                      {-0.8779838790318499, -0.8659638277157472, 0.0},
                      {0.1885828038870903, -0.6794851360451523, 0.0}}};

}  // namespace problems
