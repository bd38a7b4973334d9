// Built with Eigen's matrices by rows and its indices as `int`, without its alignment, and after
// what other headers and programs put into the global scope.
#include <any>
#include <ranges>
// As <windows.h> has them.
// NOLINTBEGIN(*-naming)
#define near
#define far
#define small char
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
// NOLINTEND(*-naming)
namespace Eigen {}  // namespace Eigen
using namespace std;
using namespace Eigen;

#include <impetus/io.hpp>

#if !defined(near) || !defined(max)
#error "The program must get its macros back."
#endif

int main() {
  impetus::State<double, 2, 3> state;
  for (int i = 1; i <= 3; ++i) state.add({.position = {i, 10 * i}});
  const auto springs = impetus::equations([](const auto& t, const auto& q) {
    return (impetus::all(t >= 0) && !impetus::any(t > 2) ? (-q).eval() : q);
  });
  const auto outcomes =
      impetus::ensemble(std::vector(40, state), springs, impetus::Rk4{.step = 0.01}, 1,
                        [](const auto& s) { return s.positions(); });
  return (outcomes[39].value() - std::cos(1.0) * state.positions()).norm() < 1e-7 ? 0 : 1;
}
