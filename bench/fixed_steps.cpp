// The 3D spring pendulum at a fixed step. An item is a step.
#include <impetus/impetus.hpp>

#include "harness.hpp"
#ifdef HAVE_ODEINT
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/velocity_verlet.hpp>
#endif

using namespace impetus;

namespace {

using Triple = std::array<double, 3>;
constexpr int steps = 10'000;
constexpr Triple start{-0.1, -0.1, -0.1};
constexpr Triple start_velocity{-0.1, 0.2, 0.4};

struct Spring {
  double mass = 0.5, stiffness = 50, length = 0.3, g = 9.8, h = 1e-3;

  Triple operator()(const Triple& x) const {
    const double r = std::sqrt(x[0] * x[0] + x[1] * x[1] + x[2] * x[2]);
    const double pull = -stiffness / mass * (r - length) / r;
    return {pull * x[0], pull * x[1] - g, pull * x[2]};
  }
};

Triple plus(const Triple& a, double c, const Triple& b) {
  return {a[0] + c * b[0], a[1] + c * b[1], a[2] + c * b[2]};
}

[[gnu::noinline]] void rk4_by_hand(const Spring f, Triple& position, Triple& velocity) {
  Triple x = position;
  Triple v = velocity;
  for (int n = 0; n < steps; ++n) {
    const Triple a1 = f(x);
    const Triple v2 = plus(v, f.h / 2, a1);
    const Triple a2 = f(plus(x, f.h / 2, v));
    const Triple v3 = plus(v, f.h / 2, a2);
    const Triple a3 = f(plus(x, f.h / 2, v2));
    const Triple v4 = plus(v, f.h, a3);
    const Triple a4 = f(plus(x, f.h, v3));
    x = plus(x, f.h / 6, plus(plus(plus(v, 2, v2), 2, v3), 1, v4));
    v = plus(v, f.h / 6, plus(plus(plus(a1, 2, a2), 2, a3), 1, a4));
  }
  position = x;
  velocity = v;
}

[[gnu::noinline]] void verlet_by_hand(const Spring f, Triple& position, Triple& velocity) {
  Triple x = position;
  Triple v = velocity;
  Triple a = f(x);
  for (int n = 0; n < steps; ++n) {
    v = plus(v, f.h / 2, a);
    x = plus(x, f.h, v);
    a = f(x);
    v = plus(v, f.h / 2, a);
  }
  position = x;
  velocity = v;
}

template <class S, class Options>
void add_ours(const std::string& name, const Spring& f, Options stepper) {
  bench::add(name, steps, [=] {
    S state;
    state.add(
        {.mass = f.mass, .position = Vec3(start.data()), .velocity = Vec3(start_velocity.data())});
    const auto force =
        tether(0, {0, 0, 0}, Hooke{.stiffness = f.stiffness, .rest_length = f.length}) +
        UniformGravity{.acceleration = {0, -f.g, 0}};
    return [sim = Simulation{state, force, stepper}]() mutable { sim.step(steps); };
  });
}

template <class Loop>
void add_loop(const std::string& name, Loop loop) {
  bench::add(name, steps, [=] {
    return [=, x = start, v = start_velocity]() mutable {
      loop(x, v);
      benchmark::DoNotOptimize(x.data());
    };
  });
}

}  // namespace

int main(int argc, char** argv) {
  Spring f;
  benchmark::DoNotOptimize(f);
  add_ours<State<double, 3>>("RK4 step/impetus", f, Rk4{.step = f.h});
  add_ours<State<double, 3, 1>>("RK4 step/fixed size", f, Rk4{.step = f.h});
  add_loop("RK4 step/by hand", [=](Triple& x, Triple& v) { rk4_by_hand(f, x, v); });
  add_ours<State<double, 3>>("Verlet step/impetus", f, VelocityVerlet{.step = f.h});
  add_ours<State<double, 3, 1>>("Verlet step/fixed size", f, VelocityVerlet{.step = f.h});
  add_loop("Verlet step/by hand", [=](Triple& x, Triple& v) { verlet_by_hand(f, x, v); });
#ifdef HAVE_ODEINT
  namespace odeint = boost::numeric::odeint;
  add_loop("RK4 step/odeint", [=](Triple& x, Triple& v) {
    using Six = std::array<double, 6>;
    const auto system = [f](const Six& y, Six& slope, double /*t*/) {
      const Triple a = f({y[0], y[1], y[2]});
      slope = {y[3], y[4], y[5], a[0], a[1], a[2]};
    };
    Six y{x[0], x[1], x[2], v[0], v[1], v[2]};
    odeint::runge_kutta4<Six> stepper;
    for (int n = 0; n < steps; ++n) stepper.do_step(system, y, n * f.h, f.h);
    x = {y[0], y[1], y[2]};
    v = {y[3], y[4], y[5]};
  });
  add_loop("Verlet step/odeint", [=](Triple& x, Triple& v) {
    const auto system = [f](const Triple& q, const Triple& /*v*/, Triple& a, double /*t*/) {
      a = f(q);
    };
    auto y = std::pair(x, v);
    odeint::velocity_verlet<Triple> stepper;
    for (int n = 0; n < steps; ++n) stepper.do_step(system, y, n * f.h, f.h);
    std::tie(x, v) = y;
  });
#endif
  return bench::run(argc, argv);
}
