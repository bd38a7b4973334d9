// Coulomb's law in SI units: a 5 MeV particle passes a gold nucleus, repelled or attracted.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>

#include "checks.hpp"

using namespace impetus;

int main() {
  constexpr double e = 1.602176634e-19;   // C
  constexpr double mass = 6.6446573e-27;  // an alpha particle's, kg
  constexpr double energy = 5e6 * e;      // J
  constexpr double far = 1e-6;            // m: in effect, infinity
  const double speed = std::sqrt(2 * energy / mass);
  const Coulomb law;

  Page page{.title = "Rutherford scattering",
            .text =
                "A particle of 5 MeV passes a gold nucleus. Repelled or attracted, it is turned by "
                "the same angle.",
            .plots = {{"Paths", {"x", "fm"}, {"y", "fm"}}}};
  Checks checks;
  for (const double charge : {2 * e, -2 * e}) {
    std::puts(charge > 0 ? "Like charges repel." : "Unlike charges attract.");
    for (const double offset : {1e-14, 3e-14, 1e-13}) {
      State<double, 2, 2> state;
      state.add({.mass = 3.27e-25, .charge = 79 * e, .pinned = true});
      state.add(
          {.mass = mass, .position = {-far, offset}, .velocity = {speed, 0}, .charge = charge});
      Simulation sim{state, all_pairs(law), Adaptive{.tolerance = 1e-12}};
      Recorder close{state};
      const double window = 3e-13 / speed;
      // Repulsion delays the particle, and attraction hurries it, by about 0.4 pm of its path.
      const double passage = (far + std::copysign(3.8e-13, charge)) / speed;
      sim.advance_to(passage - window);
      sim.edit([](auto& s) { s.set_time(0); });
      sim.advance_to(2 * window, every(window / 200, close));
      sim.advance_to(far / speed);
      const std::string title = (charge > 0 ? "repelled, " : "attracted, ") +
                                std::to_string(std::lround(offset * 1e15)) + " fm";
      const auto path = (1e15 * close.positions(1)).eval();
      page.plots[0].series.push_back({title, path.col(0), path.col(1), Style::line, close.times()});
      // The particle has the color of its curve.
      const Scene scene{.title = title,
                        .trail = 1,
                        .names = {"gold"},
                        .colors = {"#d4af37", series_color(page.plots[0].series.size() - 1)},
                        .length_unit = "fm",
                        .place = [](const auto& q, Index i) { return Vec2(1e15 * q.row(i)); }};
      if (offset == 3e-14) page.animations.emplace_back(close, scene);

      // Rutherford: tan(angle / 2) = k q1 q2 / (2 E b).
      const double rutherford = 2 * std::atan(law.k * 79 * e * charge / (2 * energy * offset));
      const Vec2 v = sim.state().velocity(1);
      checks.compare("deflection: " + title, std::atan2(v.y(), v.x()), rutherford, 1e-7);
    }
  }
  write_html("charges.html", page);
  return checks.exit_code();
}
