// Charges in electric and magnetic fields, against Boris's method as Birdsall and Langdon give it.
// An item is a step of one body.
#include <impetus/impetus.hpp>

#include "harness.hpp"

using namespace impetus;

namespace {

using Triple = std::array<double, 3>;
constexpr double step = 0.05;

struct Uniform {
  Triple e{0.01, 0.02, 0.001};
  Triple b{0.1, 0.2, 1};

  Triple magnetic(const Triple& /*x*/) const { return {b[0], b[1], b[2]}; }
  auto law() const {
    return Lorentz{.electric = {e[0], e[1], e[2]}, .magnetic = {b[0], b[1], b[2]}};
  }
};

/// A magnetic bottle.
struct Mirror {
  Triple e{};
  double c = 0.01;

  Triple magnetic(const Triple& x) const {
    return {-c * x[0] * x[2], -c * x[1] * x[2], 1 + c * x[2] * x[2]};
  }
  auto law() const {
    const auto field = [k = c](const auto& body) {
      const auto& x = body.position;
      return vec(-k * x[0] * x[2], -k * x[1] * x[2], 1 + k * x[2] * x[2]);
    };
    return Lorentz{.electric = {e[0], e[1], e[2]}, .magnetic = field};
  }
};

Triple plus(const Triple& a, double c, const Triple& b) {
  return {a[0] + c * b[0], a[1] + c * b[1], a[2] + c * b[2]};
}

Triple cross(const Triple& a, const Triple& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// Half the electric kick, the turn, the other half, and the drift. `ratio` is q / m.
template <class Fields>
inline void push(const Fields& fields, double ratio, Triple& x, Triple& v) {
  const double k = ratio * step / 2;
  const Triple b = fields.magnetic(x);
  const Triple t{k * b[0], k * b[1], k * b[2]};
  const double s = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
  const Triple before = plus(v, k, fields.e);
  v = plus(plus(before, s, cross(plus(before, 1, cross(before, t)), t)), k, fields.e);
  x = plus(x, step, v);
}

template <class Fields>
[[gnu::noinline]] void one_by_hand(const Fields fields, double ratio, int steps, Triple& position,
                                   Triple& velocity) {
  Triple x = position;
  Triple v = velocity;
  for (int n = 0; n < steps; ++n) push(fields, ratio, x, v);
  position = x;
  velocity = v;
}

constexpr int crowd = 1000;

/// An array for each axis, so that the compiler vectorizes the loop.
struct Columns {
  alignas(64) std::array<double, crowd> x{}, y{}, z{}, vx{}, vy{}, vz{}, ratio{};
};

template <class Fields>
[[gnu::noinline]] void columns_by_hand(const Fields fields, Columns& all) {
  for (int i = 0; i < crowd; ++i) {
    Triple x{all.x[i], all.y[i], all.z[i]};
    Triple v{all.vx[i], all.vy[i], all.vz[i]};
    push(fields, all.ratio[i], x, v);
    std::tie(all.x[i], all.y[i], all.z[i]) = std::tie(x[0], x[1], x[2]);
    std::tie(all.vx[i], all.vy[i], all.vz[i]) = std::tie(v[0], v[1], v[2]);
  }
}

struct Particle {
  Triple x, v;
  double ratio;
};

template <class Fields>
[[gnu::noinline]] void particles_by_hand(const Fields fields, std::vector<Particle>& all) {
  for (Particle& each : all) push(fields, each.ratio, each.x, each.v);
}

double ratio_of(int i) { return 1 + 1e-3 * i; }

template <class F>
void add_ours(const std::string& name, int bodies, int steps, const F& force) {
  bench::add(name, bodies * steps, [=] {
    State<double, 3> state;
    for (int i = 0; i < bodies; ++i) state.add({.velocity = {1, 0, 0.1}, .charge = ratio_of(i)});
    return [=, sim = Simulation{state, force, VelocityVerlet{.step = step}}]() mutable {
      sim.step(steps);
    };
  });
}

template <class Fields>
void add_cases(const std::string& name) {
  Fields fields;
  benchmark::DoNotOptimize(fields);
  const std::string one = "Boris, " + name + ", N = 1";
  add_ours(one + "/impetus", 1, 10'000, fields.law());
  bench::add(one + "/by hand", 10'000, [=] {
    return [=, each = Particle{{}, {1, 0, 0.1}, 1}]() mutable {
      benchmark::DoNotOptimize(each);
      one_by_hand(fields, each.ratio, 10'000, each.x, each.v);
    };
  });

  const std::string many = "Boris, " + name + ", N = 1000";
  add_ours(many + "/impetus", crowd, 100, fields.law());
  bench::add(many + "/by hand", crowd * 100, [=] {
    std::vector<Particle> all(crowd);
    for (int i = 0; i < crowd; ++i) all[i] = {{}, {1, 0, 0.1}, ratio_of(i)};
    return [=]() mutable {
      for (int n = 0; n < 100; ++n) particles_by_hand(fields, all);
    };
  });
  bench::add(many + "/by hand in columns", crowd * 100, [=] {
    Columns all;
    all.vx.fill(1);
    all.vz.fill(0.1);
    for (int i = 0; i < crowd; ++i) all.ratio[i] = ratio_of(i);
    return [=]() mutable {
      for (int n = 0; n < 100; ++n) columns_by_hand(fields, all);
    };
  });

  // A wrapper hides what the law is, and so has it iterated.
  const auto hidden =
      per_body([law = fields.law()](const auto& b, const auto& v) { return law(b, v); });
  add_ours(one + "/as a lambda", 1, 10'000, hidden);
  add_ours(many + "/as a lambda", crowd, 100, hidden);
}

}  // namespace

int main(int argc, char** argv) {
  add_cases<Uniform>("uniform");
  add_cases<Mirror>("mirror");
  return bench::run(argc, argv);
}
