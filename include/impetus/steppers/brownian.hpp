#pragma once

#include <impetus/steppers/bath.hpp>

// The limit of BAOAB for a strong friction (B. Leimkuhler and C. Matthews, Appl. Math. Res. Express
// 2013, 34) is Euler's step with half of each random displacement held over for the next one:
//   x' = x + h a / gamma + sqrt(h / 2 gamma) (v + v'),   with v' drawn from Maxwell's distribution.
// So what is held over is the state's velocity, and lasts through edits and checkpoints. A step
// that is the part s of a whole one renews only that part of its variance, and hands on what it has
// not used. Bodies then diffuse at the right rate however the steps are cut.
namespace impetus {
namespace detail {

template <class Vectors>
class BrownianWorker {
  using T = typename Vectors::Value;
  using L = typename Vectors::Element;

 public:
  static constexpr bool needs_only_accelerations = true;
  using Memory = HeatMemory<T>;

  template <class Options, class S>
  IMPETUS_DETAIL_COLD BrownianWorker(Index slots, const Options& options, const S& state)
      : bath(slots, state, static_cast<T>(options.temperature), options.seed),
        friction_(static_cast<T>(options.friction)),
        whole_(static_cast<T>(options.step)) {
    require_positive("friction", friction_);
    reach_ = impetus::sqrt(T(whole_ / (2 * friction_)));
  }

  Bath<Vectors> bath;

  template <class Problem, class P>
  IMPETUS_DETAIL_INLINE StepErrorOf<T> step(Problem& f, const Interval<T>& interval, const P& from,
                                            P& to) {
    const T h = interval.length;
    require_forwards(h);
    const T part = h / whole_;
    const L fresh(impetus::sqrt(part));
    const L kept(all(part < T(1)) ? impetus::sqrt(T(1 - part)) : T(0));
    const L mobility(T(h / friction_));
    const Vectors& drawn = bath.draw();
    for (Index block = 0; block < drawn.blocks(); ++block) {
      // Friction takes a velocity that the bath cannot have given, with no displacement.
      const L most = 7 * bath.speed[block];
      for_axes<Vectors::dimensions>([&](int axis) {
        const Index e = axis * drawn.blocks() + block;
        const L held = max(L(-most), min(most, from.v[e]));
        const L gain = fresh * drawn[e];
        to.v[e] = mul_add(kept, held, gain);
        to.q[e] = from.q[e] +
                  mul_add(mobility, from.a[e], L(L(reach_) * mul_add(L(1 - kept), held, gain)));
      });
    }
    f(interval.end, to.q, to.v, to.a);
    // The bath takes the work of the force, in Stratonovich's sense (K. Sekimoto, Prog. Theor.
    // Phys. Suppl. 130 (1998) 17).
    to.memory.heat = bath.weighted_sum([&](Index /*block*/, Index e) {
      return ((to.v[e] - from.v[e]) * (to.v[e] + from.v[e]) -
              (from.a[e] + to.a[e]) * (to.q[e] - from.q[e])) /
             2;
    });
    return {};
  }

 private:
  T friction_, whole_;
  T reach_;  ///< the displacement for a unit of velocity
};

struct BrownianMethod : BathMethod {
  static constexpr int order = 1;
  static constexpr bool accepts_velocity = false;
  static constexpr bool is_overdamped = true;

  template <class Vectors>
  using Worker = BrownianWorker<Vectors>;
};

}  // namespace detail

/// Motion in a heat bath whose friction leaves no inertia: dx = F / (m gamma) dt + sqrt(2 D) dW,
/// with D = k T / (m gamma). Paths have order 1 and averages in equilibrium order 2, with one
/// evaluation a step. The velocities are drawn from Maxwell's distribution in each step.
template <Scalar T = double>
struct Brownian {
  Param<T> step = detail::unset;         ///< s
  Param<T> temperature = detail::unset;  ///< k T, J
  Param<T> friction = detail::unset;     ///< gamma, 1/s
  std::uint64_t seed = 0;

  using Method = detail::BrownianMethod;
  static constexpr const char* name = "Brownian";
};

}  // namespace impetus
