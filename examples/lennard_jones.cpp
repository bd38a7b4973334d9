// A crystal of 864 Lennard-Jones atoms melts in a periodic box. Kinetic energy turns into potential
// energy, and their sum stays the same.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"
#include "crowds.hpp"

using namespace impetus;
using crowds::Space;

int main() {
  // In units of the atom's mass, epsilon and sigma.
  const Space crystal = crowds::crystal(6, 0.8442, 1.44, 0.25);
  const auto count = static_cast<double>(crystal.size());
  const LennardJones law{.epsilon = 1, .sigma = 1};

  Checks checks;
  checks.compare("crystal's potential energy, for each atom",
                 energy(crystal, neighbors(2.5, law)).potential / count, -6.77336805323, 1e-10);

  // With the shift, the energy does not leap as a pair crosses the cutoff.
  Simulation sim{crystal, neighbors(2.5, law, {.shift = true}), VelocityVerlet{.step = 0.005}};
  const double start = sim.energy().total() / count;
  const auto moved = [&](const Space& s) {
    return (s.positions() - crystal.positions()).squaredNorm() / count;
  };
  Recorder recorder{
      crystal,
      {{"kinetic", "", [&](const Space& s) { return kinetic_energy(s) / count; }},
       {"total", "", [&](const Space&) { return sim.energy().total() / count - start; }},
       {"moved", "", moved}}};
  sim.advance_to(10, every(0.05, recorder));

  checks.compare("largest change of energy, for each atom",
                 recorder.values("total").cwiseAbs().maxCoeff(), 0, 2e-3);
  checks.compare("momentum", momentum(sim.state()).norm(), 0, 1e-10);
  checks.claim("The atoms have left their sites: the mean square displacement exceeds 1.",
               moved(sim.state()) > 1);

  const auto series = [&](const char* label, const char* name) {
    return Series{label, recorder.times(), recorder.values(name)};
  };
  write_html("lennard_jones.html",
             {.title = "A Lennard-Jones melt",
              .text = "In a crystal the mean square displacement would level off. In a liquid it "
                      "grows steadily.",
              .animations = {{recorder, {.length_unit = "σ"}}},
              .plots = {{"Energy of an atom",
                         time_axis(""),
                         {"energy", "ε"},
                         {series("kinetic", "kinetic"), series("change of the total", "total")}},
                        {"Diffusion",
                         time_axis(""),
                         {"mean square displacement", "σ²"},
                         {series("atoms", "moved")}}},
              .time_unit = ""});
  return checks.exit_code();
}
