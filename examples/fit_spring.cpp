// The stiffness and damping of a spring, recovered from noisy samples of its motion. Dual numbers
// give the exact derivatives for each Gauss-Newton step.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <random>

#include "checks.hpp"

using namespace impetus;

constexpr int samples = 201;
constexpr double interval = 0.025;  // s
constexpr double noise = 0.03;      // m

struct Prediction {
  Eigen::VectorXd x{samples};
  Eigen::MatrixX2d slopes{samples, 2};  // Of each x, by the stiffness and the damping.
};

/// A unit mass, released from x = 1.
Prediction predict(const Vec2& parameters) {
  using D = Dual<double, 2>;
  State<D, 1, 1> state;
  state.add({.position = {1}});
  Simulation sim{state, tether(0, {0}, Hooke<D>{.stiffness = D::variable(parameters[0], 0)}) +
                            ViscousDrag<D>{.coefficient = D::variable(parameters[1], 1)}};
  Prediction found;
  Index k = 0;
  sim.advance_to((samples - 1) * interval, every(interval, [&](const auto& s) {
                   const D x = s.position(0)[0];
                   found.x[k] = x.value;
                   found.slopes.row(k++) << x.derivatives[0], x.derivatives[1];
                 }));
  return found;
}

int main() {
  // The data come from the closed form.
  const Vec2 truth{25, 0.8};
  const double decay = truth[1] / 2;
  const double w = std::sqrt(truth[0] - decay * decay);
  std::mt19937 random(1);
  std::normal_distribution<double> error(0, noise);
  const Eigen::VectorXd times = Eigen::VectorXd::LinSpaced(samples, 0, (samples - 1) * interval);
  const Eigen::VectorXd data = times.unaryExpr([&](double t) {
    return std::exp(-decay * t) * (std::cos(w * t) + decay / w * std::sin(w * t)) + error(random);
  });

  Vec2 fit{20, 1.5};
  const Prediction guess = predict(fit);
  Prediction now = guess;
  const auto inverse_curvature = [&] {
    return (now.slopes.transpose() * now.slopes).inverse().eval();
  };
  for (int step = 0; step < 10; ++step) {
    fit += inverse_curvature() * (now.slopes.transpose() * (data - now.x));
    now = predict(fit);
  }
  const Eigen::Matrix2d covariance = noise * noise * inverse_curvature();

  Checks checks;
  std::printf("Standard errors: %.3f N/m and %.3f N s/m\n", std::sqrt(covariance(0, 0)),
              std::sqrt(covariance(1, 1)));
  checks.compare("stiffness, N/m", fit[0], truth[0], 0.15);
  checks.compare("damping, N s/m", fit[1], truth[1], 0.03);
  checks.compare("rms residual, m", (data - now.x).norm() / std::sqrt(samples), noise, 0.005);

  write_html("fit_spring.html",
             {.title = "Fitting a spring",
              .text = "Ten Gauss-Newton steps lead from the first guess to the fit.",
              .plots = {{"Position",
                         {"time", "s"},
                         {"x", "m"},
                         {{"samples", times, data, Style::scatter},
                          {"first guess", times, guess.x},
                          {"fit", times, now.x}}}}});
  return checks.exit_code();
}
