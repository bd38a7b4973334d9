// Each scalar type keeps its own precision.
#include "support.hpp"

TEST_CASE_TEMPLATE("A pack's functions agree with the standard library's", T, float, double) {
  using P = Pack<T>;
  const P x = P::generate([](int lane) { return 0.9 / (1.5 + lane); });
  const auto agree = [&](const std::string& name, const P& found,
                         long double (*exact)(long double)) {
    CAPTURE(name);
    for (int lane = 0; lane < P::size; ++lane) {
      CHECK(std::abs(found[lane] / exact(x[lane]) - 1) <
            (name.starts_with("erf") ? 32 : 4) * std::numeric_limits<T>::epsilon());
    }
  };
#define AGREE(name) agree(#name, impetus::name(x), [](long double y) { return std::name(y); })
  AGREE(abs);
  AGREE(sqrt);
  AGREE(cbrt);
  AGREE(exp);
  AGREE(expm1);
  AGREE(log);
  AGREE(log1p);
  AGREE(erf);
  AGREE(erfc);
  AGREE(sin);
  AGREE(cos);
  AGREE(tan);
  AGREE(asin);
  AGREE(acos);
  AGREE(atan);
  AGREE(sinh);
  AGREE(cosh);
  AGREE(tanh);
#undef AGREE
  agree("pow", pow(x, 1.5), [](long double y) { return std::pow(y, 1.5L); });
  agree("pow of a negative", pow(-x, 3), [](long double y) { return -y * y * y; });
  agree("pow to a negative", pow(x, -2), [](long double y) { return 1 / (y * y); });
  agree("atan2", atan2(x, -2), [](long double y) { return std::atan2(y, -2.0L); });
  agree("rsqrt", rsqrt(x), [](long double y) { return 1 / std::sqrt(y); });
  agree("rsqrt_cubed", rsqrt_cubed(x), [](long double y) { return std::pow(y, -1.5L); });
  agree("select", select(x > 0.25, x, 1), [](long double y) { return y > 0.25 ? y : 1; });
}

TEST_CASE("A pack's sine and cosine keep their precision at any angle") {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> exponent(-20, 28);
  double worst = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const auto x = Pack<double>::generate([&](int lane) {
      const double size = trial % 2 == 0 ? std::exp(exponent(random)) : exponent(random);
      return lane == 0 ? trial * pi / 2 : lane % 2 == 0 ? size : -size;
    });
    for (int lane = trial == 0 ? 1 : 0; lane < Pack<double>::size; ++lane) {
      const long double angle = x[lane];
      worst = std::max<double>(
          worst, static_cast<double>(std::max(std::abs(sin(x)[lane] / std::sin(angle) - 1),
                                              std::abs(cos(x)[lane] / std::cos(angle) - 1))));
    }
  }
  CHECK(worst < 4.5e-16);
  CHECK(std::isnan(sin(Pack<double>(not_a_number))[0]));
}

TEST_CASE("The library's math can be named beside the standard's") {
  using namespace std;
  CHECK(pow(1.5, 2) == 2.25);
  CHECK(atan2(0, 1.0) == 0);
  CHECK(max(1, 2.5) == 2.5);
}

TEST_CASE("long double keeps digits that double would lose") {
  State<long double, 1, 1> state;
  state.add({.mass = 3, .position = {1}});
  Simulation sim{state, tether(0, {0}, Hooke{.stiffness = 3}),
                 Dopri5<long double>{.tolerance = 1e-20}};
  sim.advance_to(1);
  CHECK(std::abs(sim.state().position(0)[0] - std::cos(1.0L)) <
        8 * std::numeric_limits<long double>::epsilon());
}

TEST_CASE("A state of float keeps its clock in double") {
  State<float, 1, 1> state;
  state.add({.position = {1}});
  const auto spring = tether(0, {0}, Hooke{.stiffness = 1});
  Simulation fixed{state, spring, Rk4{.step = 0.1}};
  CHECK(fixed.advance_to(1).steps == 10);
  CHECK(fixed.state().time() == 1);
  CHECK(Simulation(state, spring, Rk4<float>{.step = 0.1F}).advance_to(1).steps == 10);

  state.set_time(1e6);
  Simulation adaptive{state, spring};
  adaptive.advance_to(1e6 + 1);
  CHECK(adaptive.state().position(0)[0] == near(std::cos(1), 2e-5));
}

TEST_CASE_TEMPLATE("A pack's functions agree with the standard library's at the edges", T, float,
                   double) {
  using P = Pack<T>;
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges{0,    Limits::denorm_min(), Limits::min(),     0.5, 1, 3,
                       1000, Limits::max(),        Limits::infinity()};
  for (std::size_t k = edges.size(); k-- > 0;) edges.push_back(-edges[k]);
  edges.push_back(Limits::quiet_NaN());
  // The last lane holds the edge, beside ordinary numbers.
  const auto beside = [](T x) {
    return P::generate([&](int lane) { return lane == P::size - 1 ? x : T(0.25); });
  };
  std::string wrong;
  const auto agree = [&](const char* name, T x, T y, const P& pack, T right) {
    const T found = pack[P::size - 1];
    const bool same =
        std::isnan(right)
            ? std::isnan(found)
            : std::signbit(found) == std::signbit(right) &&
                  (found == right || std::abs(found / right - 1) < std::sqrt(Limits::epsilon()));
    if (!same) wrong += detail::joined(name, "(", x, ", ", y, ") is ", found, " for ", right, "; ");
  };
  for (const T x : edges) {
#define AGREE(name) agree(#name, x, 0, impetus::name(beside(x)), std::name(x));
    IMPETUS_DETAIL_FOR_UNARY_MATH(AGREE)
    AGREE(sin)
    AGREE(cos)
#undef AGREE
    for (const T y : edges) {
#define AGREE(name) agree(#name, x, y, name(beside(x), beside(y)), std::name(x, y));
      IMPETUS_DETAIL_FOR_BINARY_MATH(AGREE)
#undef AGREE
    }
  }
  CHECK_MESSAGE(wrong.empty(), wrong);
}
