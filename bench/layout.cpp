// The measurement behind the state's layout: the same loops over axes that are contiguous, as in
// impetus::Field, and over bodies that are. An item is an ordered pair, a bond or a step.
#include <impetus/impetus.hpp>
#include <random>

#include "harness.hpp"

using namespace impetus;

namespace {

template <bool ByAxis>
struct Vectors {
  explicit Vectors(int bodies) : count(bodies), stride(bodies + 8), values(3 * (bodies + 8UL)) {
    std::mt19937 random(1);
    for (double& value : values) value = std::uniform_real_distribution<double>(0, 1)(random);
  }
  double& operator()(Index body, int axis) {
    return values[ByAxis ? axis * stride + body : 3 * body + axis];
  }

  Pack<double> pack(Index first, int axis) {
    if constexpr (ByAxis) return Pack<double>::load(&(*this)(first, axis));
    return Pack<double>::generate([&](int lane) { return (*this)(first + lane, axis); });
  }

  Index count, stride;
  std::vector<double> values;
};

template <class V>
void pairs(V& x, V& a) {
  using P = Pack<double>;
  for (Index i = 0; i < x.count; ++i) {
    std::array<P, 3> sum{0, 0, 0};
    for (Index j = 0; j < x.count; j += P::size) {
      const std::array<P, 3> d{x.pack(j, 0) - x(i, 0), x.pack(j, 1) - x(i, 1),
                               x.pack(j, 2) - x(i, 2)};
      const P pull = rsqrt_cubed(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-6);
      for (int k = 0; k < 3; ++k) sum[k] += pull * d[k];
    }
    for (int k = 0; k < 3; ++k) a(i, k) = detail::sum_of_lanes(sum[k]);
  }
}

/// Body i is bonded to body (jump i + 1) modulo the count, a power of two.
template <class V>
void springs(V& x, V& a, Index jump) {
  for (Index i = 0; i < x.count; ++i) {
    const Index j = (jump * i + 1) & (x.count - 1);
    const std::array d{x(j, 0) - x(i, 0), x(j, 1) - x(i, 1), x(j, 2) - x(i, 2)};
    const double pull = 1 - 0.1 / std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    for (int k = 0; k < 3; ++k) {
      a(i, k) += pull * d[k];
      a(j, k) -= pull * d[k];
    }
  }
}

template <class V>
void one_body(V& x, V& v) {
  for (int n = 0; n < 1000; ++n) {
    const double pull =
        0.1 / std::sqrt(x(0, 0) * x(0, 0) + x(0, 1) * x(0, 1) + x(0, 2) * x(0, 2)) - 1;
    for (int k = 0; k < 3; ++k) {
      v(0, k) += 0.01 * pull * x(0, k);
      x(0, k) += 0.01 * v(0, k);
    }
  }
}

template <bool ByAxis>
void add_cases(const std::string& contender) {
  using V = Vectors<ByAxis>;
  const auto add = [&](const char* name, int bodies, double items, auto loop) {
    bench::add(std::string("layout, ") + name + "/" + contender, items,
               [=] { return [loop, x = V(bodies), a = V(bodies)]() mutable { loop(x, a); }; });
  };
  constexpr int many = 1 << 18;
  add("pairs", 1024, 1024.0 * 1024, [](V& x, V& a) { pairs(x, a); });
  add("bonds in a chain", many, many, [](V& x, V& a) { springs(x, a, 1); });
  add("scattered bonds", many, many, [](V& x, V& a) { springs(x, a, 40'501); });
  add("one body", 1, 1000, [](V& x, V& v) { one_body(x, v); });
}

}  // namespace

int main(int argc, char** argv) {
  add_cases<true>("impetus");
  add_cases<false>("by body");
  return bench::run(argc, argv);
}
