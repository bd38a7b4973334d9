// An application's own class around a simulation: it reads its springs from a list, and runs at
// 60 frames a second while an input pulls on the last weight.
#include <impetus/impetus.hpp>
#include <sstream>

#include "checks.hpp"

using namespace impetus;

/// Weights of 1 kg that hang in a line, each from the one before. A header could declare it.
class Mobile {
 public:
  /// Each line of the list gives a spring's stiffness in N/m and its length in m.
  explicit Mobile(std::istream& list) {
    State<double, 2> state;
    state.add({.pinned = true});
    AnyForce<double, 2> force = UniformGravity{.acceleration = {0, -g}};
    for (Hooke<> spring; list >> spring.stiffness >> spring.rest_length;) {
      const Index above = state.size() - 1;
      last_ = state.add({.position = state.position(above) - Vec2{0, spring.rest_length}});
      force += bonds({{above, last_}}, spring);
    }
    force += ViscousDrag{.coefficient = 4};
    force +=
        only({last_}, per_body(non_conservative([this](const auto&) { return vec(0, -pull_); })));
    sim_ = Simulation{state, force, Rk4{.step = 1.0 / 240}};
  }
  // The law refers to this object, which must therefore stay where it is.
  Mobile(const Mobile&) = delete;
  Mobile& operator=(const Mobile&) = delete;

  /// Advances by one frame, with this pull in newtons.
  void frame(double pull) {
    pull_ = pull;
    sim_.step(4);
  }

  double time() const { return sim_.state().time(); }
  double depth() const { return -sim_.state().position(last_).y(); }

  static constexpr double g = 9.81;

 private:
  AnySimulation<double, 2> sim_;
  Index last_ = 0;
  double pull_ = 0;
};

int main() {
  std::istringstream list("300 0.5\n200 0.4\n100 0.3\n");
  Mobile mobile(list);

  // At rest each spring bears the weights below it, and the pull.
  Checks checks;
  for (const double pull : {0.0, 12.0}) {
    for (int frame = 0; frame < 15 * 60; ++frame) mobile.frame(pull * std::min(1.0, frame / 60.0));
    const double stretch =
        (3 * Mobile::g + pull) / 300 + (2 * Mobile::g + pull) / 200 + (Mobile::g + pull) / 100;
    checks.compare(
        pull > 0 ? "depth of the last weight when pulled, m" : "depth of the last weight, m",
        mobile.depth(), 1.2 + stretch, 1e-9);
  }
  checks.compare("time after 1,800 frames, s", mobile.time(), 30, 1e-12);
  return checks.exit_code();
}
