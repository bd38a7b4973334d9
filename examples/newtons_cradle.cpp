// Newton's cradle: five pendulums of 1 m, whose bobs collide elastically.
#include <impetus/impetus.hpp>
#include <impetus/io/page.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;

namespace {

using Angles = State<double, 1, 5>;
constexpr double g = 9.81;

struct Cradle {
  double gap;
  double last_radius = 0.05;
  int lifted = 1;
  std::vector<double> impacts = {};

  /// From the center of ball i to that of the next.
  Vec2 apart(const Angles& s, Index i) const {
    const auto bob = [&](Index k) {
      return Vec2{std::sin(s.position(k)[0]), -std::cos(s.position(k)[0])};
    };
    return bob(i + 1) - bob(i) + Vec2{s.radius(i) + s.radius(i + 1) + gap, 0};
  }
  double clearance(const Angles& s, Index i) const {
    return apart(s, i).norm() - s.radius(i) - s.radius(i + 1);
  }

  /// The rods let each bob take only the part of an impulse that lies along its path.
  bool collide(Angles& s, Index i) {
    const Vec2 normal = apart(s, i).normalized();
    const auto share = [&](Index k) {
      return normal.dot(Vec2{std::cos(s.position(k)[0]), std::sin(s.position(k)[0])});
    };
    const double a = share(i);
    const double b = share(i + 1);
    const double closing = a * s.velocity(i)[0] - b * s.velocity(i + 1)[0];
    if (clearance(s, i) > 1e-12 || closing <= 0) return false;
    const double impulse = 2 * closing / (a * a / s.mass(i) + b * b / s.mass(i + 1));
    s.set_velocity(i, {s.velocity(i)[0] - impulse * a / s.mass(i)});
    s.set_velocity(i + 1, {s.velocity(i + 1)[0] + impulse * b / s.mass(i + 1)});
    impacts.push_back(s.time());
    return true;
  }

  Scene scene(const char* title) const {
    const auto pivot = [*this](Index i) {
      return Vec2{static_cast<double>(i) * (0.1 + gap) + (i == 4 ? last_radius - 0.05 : 0), 0};
    };
    Scene drawn{.title = title, .place = [=](const auto& q, Index i) {
                  return Components<double>(pivot(i) + Vec2{std::sin(q(i)), -std::cos(q(i))});
                }};
    for (Index i = 0; i < 5; ++i) drawn.rods.push_back({.body = i, .anchor = pivot(i)});
    return drawn;
  }

  auto build() {
    Angles state;
    for (int i = 0; i < 5; ++i) {
      const double radius = i == 4 ? last_radius : 0.05;
      state.add({.mass = std::pow(radius / 0.05, 3),
                 .position = {i < lifted ? -std::numbers::pi / 6 : 0},
                 .radius = radius});
    }
    Simulation sim{state, PendulumGravity{.g = g, .length = 1}, Rk4{.step = 1e-3}};
    // An impulse runs on at once through balls that touch.
    const auto resolve = [this](Angles& s) {
      for (Index i = 0; i < 4;) i = collide(s, i) ? 0 : i + 1;
    };
    // Balls that hang in contact do not collide until they overlap by more than rounding.
    for (Index i = 0; i < 4; ++i) {
      sim.on({[this, i](const Angles& s) { return clearance(s, i) + 1e-13; }, Crossing::falling,
              resolve});
    }
    return sim;
  }
};

/// How far a ball would swing if left alone.
double amplitude(const Angles& s, Index i) {
  return 2 * std::asin(
                 std::hypot(std::sin(s.position(i)[0] / 2), s.velocity(i)[0] / (2 * std::sqrt(g))));
}

}  // namespace

int main() {
  Checks checks;
  Page page{.title = "Newton's cradle",
            .text =
                "Each pass shifts the middle balls by one gap, so they begin to swing. A gap 100 "
                "times smaller makes that motion 100 times smaller, and hardly later.",
            .plots = {{"Largest swing of a middle ball", time_axis(), {"amplitude", "rad", true}}}};
  const auto run = [&](const char* title, Cradle cradle, double twelfth,
                       const std::vector<double>& middle) {
    std::puts(title);
    auto sim = cradle.build();
    const double energy = sim.energy().total();
    const auto most = [](const Angles& s) {
      return std::max({amplitude(s, 1), amplitude(s, 2), amplitude(s, 3)});
    };
    Recorder film{sim.state()};
    Recorder growth{sim.state(), {{"middle", "rad", most}}};
    sim.advance_to(50, every(0.02, film), every(1, growth));
    checks.compare("time of the twelfth collision", cradle.impacts.at(11), twelfth, 1e-10);
    for (std::size_t k = 0; k < middle.size(); ++k) {
      const int time = std::array{3, 10, 30, 50}[k];
      checks.compare("middle balls' swing over the gap, at " + std::to_string(time) + " s",
                     growth.values("middle")[time] / cradle.gap, middle[k], 1e-4);
    }
    checks.compare("energy", sim.energy().total(), energy, 1e-10);
    page.animations.emplace_back(film, cradle.scene(title));
    page.plots[0].series.push_back({title, growth.times(), growth.values("middle")});
  };
  run("Gaps of 1 mm", {.gap = 1e-3}, 2.55986477872098, {2.995799, 9.828711, 25.0686, 32.18989});
  run("Gaps of 0.01 mm", {.gap = 1e-5}, 2.551323666488963,
      {2.996998, 9.876616, 26.04804, 35.56662});
  run("A larger last ball", {.gap = 1e-3, .last_radius = 0.075}, 1.5241461757094605, {});
  write_html("newtons_cradle.html", page);

  for (const int lifted : {1, 2}) {
    std::printf("No gaps, %d lifted: the swings after 21 passes.\n", lifted);
    Cradle cradle{.gap = 0, .lifted = lifted};
    auto sim = cradle.build();
    sim.advance_to(10.5 * pendulum_period(sim.force(), std::numbers::pi / 6));
    for (Index i = 0; i < 5; ++i) {
      checks.compare("ball " + std::to_string(i + 1), amplitude(sim.state(), i),
                     i >= 5 - lifted ? std::numbers::pi / 6 : 0, 1e-9);
    }
  }
  return checks.exit_code();
}
