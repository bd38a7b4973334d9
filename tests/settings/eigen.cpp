// Built with Eigen's matrices by rows, and without its alignment.
#include <impetus/impetus.hpp>

int main() {
  impetus::State<double, 2, 3> state;
  for (int i = 1; i <= 3; ++i) state.add({.position = {i, 10 * i}});
  const auto springs =
      impetus::equations([](const auto& /*t*/, const auto& q) { return (-q).eval(); });
  const auto outcomes =
      impetus::ensemble(std::vector(40, state), springs, impetus::Rk4{.step = 0.01}, 1,
                        [](const auto& s) { return s.positions(); });
  return (outcomes[39].value() - std::cos(1.0) * state.positions()).norm() < 1e-7 ? 0 : 1;
}
