#pragma once

#include <impetus/steppers/bath.hpp>
#include <impetus/steppers/rattle.hpp>

// BAOAB (B. Leimkuhler and C. Matthews, Appl. Math. Res. Express 2013, 34) is velocity Verlet whose
// drift is cut in half by an exact step of the friction and the noise:
//   u' = exp(-gamma h) u + sqrt(1 - exp(-2 gamma h)) times a velocity from Maxwell's distribution.
// The kinetic energy that this changes is the heat.
namespace impetus {
namespace detail {

/// What the three forms of the method share.
template <class Vectors>
class Thermostat {
 protected:
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;

 public:
  using Memory = HeatMemory<T>;

  template <class Options, class S>
  IMPETUS_DETAIL_COLD Thermostat(Index slots, const Options& options, const S& state)
      : bath(slots, state, static_cast<T>(options.temperature), options.seed),
        friction_(static_cast<T>(options.friction)) {
    require_non_negative("friction", friction_);
  }

  Bath<Vectors> bath;

 protected:
  /// Calls `change(element, u' - u)` for each `u(element)`, and returns the heat.
  template <class Velocity, class Change>
  IMPETUS_DETAIL_INLINE T stir(const T& h, const Velocity& u, const Change& change) {
    if (any(h != step_)) [[unlikely]]
      set_step(h);
    const Vectors& drawn = bath.draw();
    const L loss(loss_);
    const L gain(gain_);
    return bath.weighted_sum([&](Index block, Index e) {
      const L before = u(e);
      const L by = select(bath.mass[block] > L(0), mul_add(loss, before, L(gain * drawn[e])), L(0));
      change(e, by);
      return by * mul_add(L(0.5), by, before);
    });
  }

 private:
  IMPETUS_DETAIL_NOINLINE void set_step(const T& h) {
    require_forwards(h);
    step_ = h;
    loss_ = impetus::expm1(T(-friction_ * h));
    gain_ = any(loss_ < T(0)) ? impetus::sqrt(T(-loss_ * (2 + loss_))) : T(0);
  }

  T friction_;
  T step_ = 0;
  T loss_ = 0;
  T gain_ = 0;
};

/// For a force that reads no velocity.
template <class Vectors>
class PlainLangevinWorker : public Thermostat<Vectors> {
  using Base = Thermostat<Vectors>;
  using typename Base::L;
  using typename Base::T;

 public:
  static constexpr bool needs_only_accelerations = true;

  using Base::Base;

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE StepErrorOf<T> step(Problem& f, const Interval<T>& interval, const P& from,
                                            P& to) {
    const L k(interval.length * T(0.5));
    const auto kicked = [&](Index e) { return mul_add(k, from.a[e], from.v[e]); };
    to.memory.heat = this->stir(interval.length, kicked, [&](Index e, const L& by) {
      const L u = kicked(e);
      to.v[e] = u + by;
      to.q[e] = mul_add(k, L(u + to.v[e]), from.q[e]);
    });
    f(interval.end, to.q, to.v, to.a);
    to.v.for_each([&](Index e) { to.v[e] = mul_add(k, to.a[e], to.v[e]); });
    return {};
  }
};

template <class Vectors>
class LangevinWorker : public Thermostat<Vectors> {
  using Base = Thermostat<Vectors>;
  using typename Base::L;
  using typename Base::T;

 public:
  LangevinWorker(Index slots, const auto& options, const auto& state)
      : Base(slots, options, state), verlet_(slots) {}

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE StepErrorOf<T> step(Problem& f, const Interval<T>& interval, const P& from,
                                            P& to) {
    const L k(interval.length * T(0.5));
    return verlet_.step_with(f, interval, from, to, [&](Vectors& midway, Vectors& guess) {
      const auto u = [&](Index e) { return midway[e]; };
      to.memory.heat = this->stir(interval.length, u, [&](Index e, const L& by) {
        midway[e] += by;
        guess[e] += by;
        to.q[e] = mul_add(k, by, to.q[e]);
      });
    });
  }

 private:
  VerletWorker<Vectors> verlet_;
};

/// Each half of the drift lands on the constraints, and the noise is projected along them
/// (B. Leimkuhler and C. Matthews, Proc. R. Soc. A 472 (2016) 20160138).
template <class Vectors>
class LinkedLangevinWorker : public Thermostat<Vectors> {
  using Base = Thermostat<Vectors>;
  using typename Base::L;
  using typename Base::T;

 public:
  static constexpr bool needs_only_accelerations = true;

  LinkedLangevinWorker(Index slots, const auto& options, const auto& state)
      : Base(slots, options, state), rattle_(slots), before_(slots) {}

  template <class Problem, class P>
  StepErrorOf<T> step(Problem& f, const Interval<T>& interval, const P& from, P& to) {
    const auto drift = [&](auto& joints, const T& end, const T& h, Vectors& u) {
      const T middle = static_cast<T>(interval.at(T(0.5)));
      if (!rattle_.drift(joints, middle, T(h / 2), to.q, u)) return false;
      joints.make_tangent(middle, axes_of(to.q), axes_of(u));
      before_ = u;
      this->stir(h, [&](Index e) { return before_[e]; }, [&](Index e, const L& by) { u[e] += by; });
      joints.make_tangent(middle, axes_of(to.q), axes_of(u));
      to.memory.heat = this->bath.weighted_sum(
          [&](Index /*block*/, Index e) { return (u[e] - before_[e]) * (u[e] + before_[e]) / 2; });
      return rattle_.drift(joints, end, T(h / 2), to.q, u);
    };
    return rattle_.step_with(f, interval, from, to, drift);
  }

 private:
  RattleWorker<one_step, true, Vectors> rattle_;
  Vectors before_;
};

template <template <class> class Which>
struct LangevinMethod : BathMethod {
  static constexpr int order = 2;
  static constexpr bool accepts_velocity = true;
  static constexpr bool can_do_with_accelerations = true;

  template <class Vectors>
  using Worker = Which<Vectors>;
};

template <>
struct WithoutVelocity<LangevinMethod<LangevinWorker>> {
  using Type = LangevinMethod<PlainLangevinWorker>;
};

template <>
struct WithConstraints<LangevinMethod<LangevinWorker>> {
  struct Type : LangevinMethod<LinkedLangevinWorker> {
    static constexpr bool keeps_constraints = true;
  };
};

}  // namespace detail

/// Motion in a heat bath: dv = (F / m - gamma v) dt + sqrt(2 gamma k T / m) dW. It has order 2, one
/// evaluation a step, and in a harmonic well the exact distribution of positions at any stable
/// step.
template <Scalar T = double>
struct Langevin {
  Param<T> step = detail::unset;         ///< s
  Param<T> temperature = detail::unset;  ///< k T, J
  Param<T> friction = detail::unset;     ///< gamma, 1/s
  std::uint64_t seed = 0;

  using Method = detail::LangevinMethod<detail::LangevinWorker>;
  static constexpr const char* name = "Langevin";
};

}  // namespace impetus
