// Seeded combinations of stepper, terms, events, contacts, sampling, edits and a restart. Each
// feature moves bodies of its own, whose motion has a closed form. docs/combinations.md has the
// table of what is refused.
#include "restarts.hpp"

namespace {

using Stage = State<double, 2>;
using Cast = AnyForce<double, 2>;
using Play = AnySimulation<double, 2>;

enum Feature : std::uint16_t {
  with_drag = 1,
  with_rod = 2,
  with_rope = 4,
  with_friction = 8,
  with_variable = 16,
  with_pulse = 32,
  with_event = 64,
  with_edit = 128,
  with_offset = 256,
  with_rebounds = 512,
  with_mergers = 1024,
};

/// The bodies' ids. Each has a row of its own, 10 above the one before.
enum Part : std::uint8_t { ball, bystander, bob, whirler, tethered, block, pushed, left, right };

constexpr double edit_time = 0.9;
constexpr double last_time = 2.5;

class Plan {
 public:
  explicit Plan(unsigned features) : features_(features) {}

  bool has(unsigned some) const { return (features_ & some) != 0; }

  Vec2 home(std::int64_t id) const {
    return Vec2{0, 10.0 * static_cast<double>(std::min<std::int64_t>(id, left))} +
           Vec2::Constant(has(with_offset) ? 1e4 : 0);
  }

  /// From its home.
  Vec2 displacement(std::int64_t id, double t) const {
    switch (id) {
      case ball:  // It falls 0.5 onto a floor without a bounce, and slides on.
        return {t, has(with_rebounds) && t > 1 ? -0.5 : -t * t / 2};
      case bob: {
        const double damping = has(with_drag) ? 0.1 : 0;
        const double w = std::sqrt(1 - damping * damping);
        const double x = std::exp(-damping * t) * (std::cos(w * t) + damping / w * std::sin(w * t));
        return {has(with_event) ? std::abs(x) : x, 0};
      }
      case whirler:
        return has(with_rod) ? Vec2{std::cos(t), std::sin(t)} : Vec2{1, t};
      case tethered:
        return {has(with_rope) && t > 0.8 ? 1 - (t - 0.8) / 2 : 0.2 + t, 0};
      case block:
        return {!has(with_friction) ? t : t < 1 ? t - t * t / 2 : 0.5, 0};
      case pushed:
        return {(!has(with_pulse) ? 0 : std::min(t, 0.7) * (t - std::min(t, 0.7) / 2)) +
                    (has(with_edit) ? std::max(t - edit_time, 0.0) : 0),
                0};
      case left:  // It meets the other at t = 1.3.
        return {t < 1.3 || !has(with_rebounds | with_mergers) ? t
                : has(with_rebounds)                          ? 1.3
                                                              : 1.4 + (t - 1.3) / 2,
                0};
      case right:
        return {1.5 + (has(with_rebounds) ? std::max(t - 1.3, 0.0) : 0), 0};
      default:
        return {0, 0};
    }
  }

  Stage state() const {
    Stage start;
    for (int id = ball; id <= right; ++id) {
      const bool moves = id == ball || id == tethered || id == block || id == left;
      start.add({.position = home(id) + displacement(id, 0),
                 .velocity = {moves ? 1 : 0, id == whirler ? 1 : 0},
                 .radius = id == ball || id >= left ? 0.1 : 0});
    }
    if (has(with_variable)) start.add_variable(1);
    return start;
  }

  Cast force() const {
    // `WisdomHolman` needs gravity, however weak.
    Cast all = all_pairs(NewtonGravity{.G = 1e-30, .softening = 0.1});
    all += only({ball}, UniformGravity{.acceleration = {0, -1}});
    all += tether(bob, home(bob), Hooke{.stiffness = 1});
    if (has(with_drag)) all += only({bob}, ViscousDrag{.coefficient = 0.2});
    if (has(with_rod)) all += rod(whirler, home(whirler));
    if (has(with_rope)) all += with_restitution(rope(tethered, home(tethered), 1), 0.5);
    if (has(with_friction)) all += only({block}, DryFriction{.kinetic = 1});
    if (has(with_variable)) all += rate(0, [](const auto& s) { return -s.variable(0); });
    if (has(with_pulse)) {
      all += only({pushed},
                  per_body([](const auto& b) { return vec(select(b.time < 0.7, 1.0, 0.0), 0); }));
    }
    return all;
  }

  Collisions<> contacts() const {
    if (has(with_mergers)) return {.merge = true};
    return {.walls = {{{0, 1}, home(ball) - Vec2{0, 0.6}, 0}}, .resting_gap = 1e-8};
  }

  void add_events(Play& play) const {
    if (has(with_pulse)) play.add_breakpoint(0.7);
    if (!has(with_event)) return;
    const auto place = [](const Stage& s) -> Index { return s.id(1) == bob ? 1 : 2; };
    play.on(
        {.when = [=, x = home(bob).x()](const Stage& s) { return s.position(place(s)).x() - x; },
         .then = [=](Stage& s) { s.set_velocity(place(s), -s.velocity(place(s))); }});
  }

  /// Goes on to `end`, with the edit if that lies on the way.
  template <class... Observers>
  void advance(Play& play, double end, Observers... observers) const {
    if (has(with_edit) && play.state().time() < edit_time && end > edit_time) {
      play.advance_to(edit_time, observers...);
      play.edit([](Stage& s) {
        s.set_velocity(pushed, s.velocity(pushed) + Vec2{1, 0});
        s.remove(bystander);
      });
    }
    play.advance_to(end, observers...);
  }

  double error(const Stage& s) const {
    double worst = has(with_variable) ? std::abs(s.variable(0) - std::exp(-s.time())) : 0;
    for (Index i = 0; i < s.size(); ++i)
      worst =
          std::max(worst, (s.position(i) - home(s.id(i)) - displacement(s.id(i), s.time())).norm());
    return worst;
  }

 private:
  unsigned features_;
};

struct Contender {
  const char* name;
  std::function<Play(const Plan&)> start;
  double allowed;
  unsigned refuses;
};

template <class Options>
Contender contender(Options stepper, double allowed, unsigned refuses = 0) {
  const auto start = [=](const Plan& plan) -> Play {
    if (!plan.has(with_rebounds | with_mergers))
      return Simulation{plan.state(), plan.force(), stepper};
    return Simulation{plan.state(), plan.force(), stepper, plan.contacts()};
  };
  return {Options::name, start, allowed, refuses};
}

void check_combination(const Contender& stepper, unsigned features, double pause, double gap) {
  const Plan plan(features);
  const auto start = [&] {
    Play play = stepper.start(plan);
    plan.add_events(play);
    return play;
  };
  if (plan.has(stepper.refuses) || (plan.has(with_mergers) && plan.has(with_rod | with_rope))) {
    CHECK(error_of([&] { start().step(); }) != "nothing was thrown");
    return;
  }
  double worst = 0;
  const Watcher<Stage> judge = [&](const Stage& s) { worst = std::max(worst, plan.error(s)); };
  Play watched = start();
  for (const double end : {pause, last_time}) plan.advance(watched, end, every(gap, judge));
  judge(watched.state());
  CHECK(worst <= stepper.allowed);

  const ScratchFile file;
  Play first = start();
  plan.advance(first, pause);
  save_checkpoint(file.path, first);
  Play second = start();
  load_checkpoint(file.path, second);
  plan.advance(second, last_time);
  CHECK(all_numbers(second.state()) == all_numbers(watched.state()));
}

}  // namespace

TEST_CASE("Any combination follows its closed forms and restarts exactly, or is refused") {
  constexpr unsigned linked = with_rod | with_rope;
  const std::array contenders{
      contender(Adaptive{}, 1e-7),
      contender(Radau{}, 1e-7),
      contender(Rk4{.step = 0.011}, 1e-7),
      contender(VelocityVerlet{.step = 0.0051}, 2e-5),
      contender(ImplicitEuler{.step = 0.0051}, 2e-2),
      contender(GaussLegendre{.step = 0.11}, 1e-7, linked),
      contender(Symplectic6{.step = 0.051}, 1e-7,
                with_drag | with_rope | with_friction | with_variable),
      contender(Langevin{.step = 0.0051, .temperature = 1e-12, .friction = 1e-7}, 2e-5,
                with_rope | with_friction),
      contender(WisdomHolman{.step = 0.0051}, 2e-5, linked | with_variable)};
  std::mt19937 random(1);
  const auto fraction = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  // Without optimization, a few rounds must do.
  for (int round = 0; round < (slow.data ? 2 : 40); ++round) {
    for (const Contender& stepper : contenders) {
      auto features = static_cast<unsigned>(random() % (3UL * with_rebounds));
      // Three rounds in four leave out what would be refused.
      if (round % 4 != 0) features &= ~(stepper.refuses | (features & with_mergers ? linked : 0));
      const double pause = last_time * fraction();
      const double gap = 0.03 + fraction() / 3;
      INFO(std::string(stepper.name), ", features ", features, ", saved at ", pause);
      CHECK_NOTHROW(check_combination(stepper, features, pause, gap));
    }
  }
}
