// Work against precision for the stepper STEPPER, a macro.
#include "models.hpp"

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

int main() {
  using namespace impetus;
  using Options = STEPPER<>;
  const std::string name = NAME_OF(STEPPER);
  trials::for_each_model([&]<class S, class F>(const trials::Problem& problem, const S& state,
                                               const F& force) {
    constexpr bool drag =
        detail::traits_of<detail::AsForce<F>, double, S::dimensions>.uses_velocity;
    if constexpr (Options::Method::accepts_velocity || !drag) {
      const bool is_long = &problem == &trials::long_run;
      const bool slow = std::same_as<Options, Dopri5<>>;
      if (!trials::wanted(problem, name) || (is_long && (slow || std::same_as<Options, Dop853<>>)))
        return;
      for (const double tolerance :
           is_long ? trials::settings(1e-12, 1e-17, 1.778)
                   : trials::settings(1e-4, slow                              ? 1e-15
                                            : std::same_as<Options, Dop853<>> ? 1e-16
                                                                              : 2.3e-18)) {
        trials::add(
            problem, name, tolerance,
            [=] { return Simulation{state, force, Options{.tolerance = tolerance}}; },
            [](auto& sim, double t) { static_cast<void>(sim.try_advance_to(t)); },
            [](const auto& sim, trials::Values& q, trials::Values& v) {
              using Rows = Eigen::Map<Eigen::Matrix<double, Dynamic, Dynamic, Eigen::RowMajor>>;
              Rows(q.data(), sim.state().size(), S::dimensions) = sim.state().positions();
              Rows(v.data(), sim.state().size(), S::dimensions) = sim.state().velocities();
            });
      }
    }
  });
  return trials::finish();
}
