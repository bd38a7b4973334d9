// Work against precision for Boost.Odeint's two steppers of high order, on std::array.
#include <boost/numeric/odeint.hpp>

#include "equations.hpp"

int main() {
  namespace odeint = boost::numeric::odeint;
  const auto inverse = [](double r2) { return 1 / std::sqrt(r2); };
  const auto cube = [](double r2) { return 1 / (r2 * std::sqrt(r2)); };
  trials::for_each_equation(inverse, cube, [](const trials::Problem& problem, auto size, auto f) {
    constexpr std::size_t n = size;
    using Y = std::array<double, 2 * n>;
    const auto system = [f](const Y& y, Y& slope, double t) {
      std::copy_n(&y[n], n, slope.data());
      f(t, y.data(), &y[n], &slope[n]);
    };
    const auto run = [&](const std::string& name, double tightest, auto make) {
      if (&problem == &trials::long_run || !trials::wanted(problem, name)) return;
      for (const double tolerance : trials::settings(1e-4, tightest)) {
        const auto start = [=, &problem] {
          Y y{};
          std::copy(problem.v.begin(), problem.v.end(),
                    std::copy(problem.q.begin(), problem.q.end(), y.begin()));
          return std::pair(make(tolerance), y);
        };
        trials::add(
            problem, name, tolerance, start,
            [=](auto& solver, double t) {
              odeint::integrate_adaptive(std::ref(solver.first), system, solver.second, 0.0, t,
                                         t * 1e-5);
            },
            [](const auto& solver, trials::Values& q, trials::Values&) {
              std::copy_n(solver.second.begin(), q.size(), q.begin());
            });
      }
    };
    run("odeint Fehlberg78", 1e-17, [](double tolerance) {
      return odeint::make_controlled<odeint::runge_kutta_fehlberg78<Y>>(tolerance, tolerance);
    });
    run("odeint Bulirsch-Stoer", 1e-15,
        [](double tolerance) { return odeint::bulirsch_stoer<Y>(tolerance, tolerance); });
  });
  return trials::finish();
}
