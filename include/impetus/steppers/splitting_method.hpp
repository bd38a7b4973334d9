#pragma once

#include <impetus/steppers/coefficient.hpp>
#include <impetus/steppers/method.hpp>

namespace impetus {

/// A kick is v += w h f(t, q). A drift is q += w h v, and t += w h.
enum class Operation : std::uint8_t { kick, drift };

/// A symmetric splitting method for q'' = f(t, q). Kicks and drifts alternate, with these weights
/// up to the middle one, and then the same in reverse. Each kind must add up to 1.
template <int Count>
struct SplittingTable {
  static constexpr int count = Count;
  int order;
  Operation first;
  Coefficient weights[Count];  // NOLINT(modernize-avoid-c-arrays): one pair of braces suffices.
};

namespace detail {

/// A step as rounds of a drift and a kick. A method that starts with a kick has no first drift, and
/// one that ends with a drift has no last kick.
template <class T, int Rounds>
struct Splitting {
  std::array<T, Rounds> drift{}, kick{}, time{};
};

template <const auto& Table>
struct DeriveSplitting {
  static constexpr int count = Table.count;
  static constexpr int offset = Table.first == Operation::kick ? 1 : 0;

  /// What the middle weight, or the one before it, lacks for its kind to add up to 1.
  template <class W>
  static constexpr W shortfall(int last) {
    W sum(0);
    for (int k = last; k >= 0; k -= 2)
      sum = sum + W(k == count - 1 ? 1 : 2) * Table.weights[k].template value<W>();
    return (W(1) - sum) / W(last == count - 1 ? 1 : 2);
  }

  template <class W, class T>
  static constexpr auto from() {
    Splitting<T, count> steps;
    W time(0);
    for (int place = 0; place < 2 * count - 1; ++place) {
      const int k = std::min(place, 2 * count - 2 - place);
      W weight = Table.weights[k].template value<W>();
      if (k >= count - 2) weight = weight + shortfall<W>(k);
      const int round = (place + offset) / 2;
      if ((place + offset) % 2 == 0) {
        steps.drift[round] = static_cast<T>(weight);
        steps.time[round] = static_cast<T>(time = time + weight);
      } else {
        steps.kick[round] = static_cast<T>(weight);
      }
    }
    return steps;
  }
};

template <const auto& Table, class Vectors>
class SplittingWorker {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;

 public:
  static constexpr bool needs_only_accelerations = true;
  using Memory = Carry<Vectors>;

  explicit SplittingWorker(Index bodies) : q_(bodies), a_(bodies) {}

  /// The changes of q and v are summed apart, in the memory of `to`, and so lose no digits.
  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE StepError step(Problem& f, const Interval<T>& interval, const P& from,
                                       P& to) {
    const auto& table = table_in<DeriveSplitting<Table>, Base<T>>();
    constexpr bool kicks_first = Table.first == Operation::kick;
    const T h = interval.length;
    Vectors& dq = to.memory.q;
    Vectors& dv = to.memory.v;
    q_.for_each([&](Index e) {
      dq[e] = from.memory.q[e];
      dv[e] = mul_add(L(table.kick[0] * (kicks_first ? h : T(0))), from.a[e], from.memory.v[e]);
    });
    const auto drifted = [&](int round, Index e) {
      return mul_add(L(table.drift[round] * h), L(from.v[e] + dv[e]), dq[e]);
    };
    constexpr int last = Table.count - 1;
    for (int round = kicks_first ? 1 : 0; round < last; ++round) {
      q_.for_each([&](Index e) {
        dq[e] = drifted(round, e);
        q_[e] = from.q[e] + dq[e];
      });
      f(interval.at(table.time[round]), q_, from.v, a_);
      q_.for_each([&](Index e) { dv[e] = mul_add(L(table.kick[round] * h), a_[e], dv[e]); });
    }
    q_.for_each([&](Index e) { to.q[e] = add_with_carry(from.q[e], drifted(last, e), dq[e]); });
    f(interval.end, to.q, from.v, to.a);
    q_.for_each([&](Index e) {
      to.v[e] = add_with_carry(from.v[e], mul_add(L(table.kick[last] * h), to.a[e], dv[e]), dv[e]);
    });
    return {};
  }

 private:
  Vectors q_, a_;
};

}  // namespace detail

/// The method of a `SplittingTable`, which must be a `constexpr` variable. If its drifts lead out
/// of the step, so do the times at which it evaluates the force.
template <const auto& Table>
struct SplittingMethod {
  static constexpr int order = Table.order;
  static constexpr bool takes_members = true;
  static constexpr bool accepts_velocity = false;

  template <class Vectors>
  using Worker = detail::SplittingWorker<Table, Vectors>;

  static_assert(
      Table.count >= 2 &&
          [] {
            for (const int last : {Table.count - 2, Table.count - 1}) {
              const double lack = detail::DeriveSplitting<Table>::template shortfall<double>(last);
              if (lack > 1e-12 || lack < -1e-12) return false;
            }
            return true;
          }(),
      "impetus: the kicks of a splitting method must add up to 1, and so must its drifts.");
};

}  // namespace impetus
