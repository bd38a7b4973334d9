// The driven pendulum at 4,096 amplitudes of its drive. Periods double into chaos, and wherever the
// motion is chaotic its Lyapunov exponent is positive.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <impetus/io/progress.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;

int main() {
  constexpr Index members = 4096;
  constexpr Index samples = 8;
  constexpr double period = 3 * std::numbers::pi;
  const Eigen::VectorXd amplitudes = Eigen::VectorXd::LinSpaced(members, 0.9, 1.5);
  State<double, 1, 1> start;
  start.add({.position = {0.2}});
  const auto pendulum = []<class S>(S amplitude) {
    return PendulumGravity{.g = 1, .length = 1} + ViscousDrag{.coefficient = 0.5} +
           PeriodicDrive<S>{.amplitude = {amplitude}, .angular_frequency = 2.0 / 3};
  };

  // The angular velocity once in each period, after 100 in which the start is forgotten.
  const Eigen::VectorXd times = period * Eigen::VectorXd::LinSpaced(samples, 100, 99 + samples);
  const auto spins =
      ensemble(start, sweep(pendulum, amplitudes), Adaptive{}, times,
               [](const auto& s) { return s.velocity(0)[0]; }, {.progress = Progress{}});

  const auto exponents =
      ensemble(members,
               [&](Index i) {
                 return lyapunov_exponent(start, pendulum(amplitudes[i]), Dop853{.tolerance = 1e-5},
                                          {.duration = 100 * period, .transient = 30 * period});
               },
               {.progress = Progress{}});

  Eigen::MatrixXd spin(members, samples);
  Eigen::VectorXd exponent(members);
  for (Index i = 0; i < members; ++i) {
    for (Index k = 0; k < samples; ++k) spin(i, k) = spins[i].value()[k];
    exponent[i] = exponents[i].value();
  }

  Checks checks;
  const auto at = [](double amplitude) {
    return std::lround((amplitude - 0.9) / 0.6 * (members - 1));
  };
  checks.compare("angular velocity at A = 0.9", spin(0, 0), 1.9335855133168072, 1e-8);
  checks.compare("exponent at A = 0.9", exponent[0], -0.25, 2e-3);
  checks.compare("exponent near A = 1.07", exponent[at(1.07)], -0.0399307, 2e-3);
  checks.compare("mean exponent near A = 1.2", exponent.segment(at(1.2) - 10, 21).mean(), 0.1314,
                 0.015);

  const auto dots = [&](const char* name, Index first) {
    const Eigen::MatrixXd half = spin(Eigen::seqN(0, members), Eigen::seqN(first, samples / 2, 2));
    return Series{name, amplitudes.replicate(samples / 2, 1), half.reshaped(), Style::scatter};
  };
  const Axis drive{"amplitude of the drive"};
  write_html("bifurcation.html", {.title = "From order to chaos",
                                  .text = "One point above an amplitude is a motion with the "
                                          "period of the drive. A band is chaos.",
                                  .plots = {{"Bifurcation diagram",
                                             drive,
                                             {"angular velocity", "rad/s"},
                                             {dots("even periods", 0), dots("odd periods", 1)}},
                                            {"Largest Lyapunov exponent",
                                             drive,
                                             {"exponent", "1/s"},
                                             {{"over 100 periods", amplitudes, exponent}}}}});
  return checks.exit_code();
}
