#pragma once

#include <impetus/forces/per_body.hpp>

namespace impetus::detail {

/// A force on given bodies, as the function f(t, q, v) that a method integrates.
template <ForceLike F, class S>
struct System {
  using T = typename S::Value;
  using Scratch = ScratchOf<AsForce<F>, S>;
  static constexpr ForceTraits traits = traits_of<AsForce<F>, T, S::dimensions>;
  static constexpr bool uses_velocity = traits.uses_velocity;

  const F& force;
  const Properties<T, S::capacity>& properties;
  Scratch& scratch;
  std::int64_t evaluations = 0;

  /// Sets `a`. The fields may hold packs of trial states if the traits accept those.
  template <class When, class Vectors>
  IMPETUS_DETAIL_INLINE void operator()(const When& t, const Vectors& q, const Vectors& v,
                                        Vectors& a) {
    using Value = typename Vectors::Value;
    evaluations += std::same_as<Value, T> ? 1 : lane_count<Value>;
    // One or two bodies live in registers, where a call would cost as much as the force.
    if constexpr ((Vectors::tiny && !is_bundle<Value>) || !Native<Value>) {
      inlined(force, properties, scratch, static_cast<Value>(t), q, v, a);
    } else {
      called(force, properties, scratch, static_cast<Value>(t), q, v, a);
    }
  }

  template <class Vectors>
  Noise noise(const T& t, const Vectors& q, const Vectors& v) const {
    return noise_of(as_force(force),
                    View<Vectors, Properties<T, S::capacity>, true>(t, q, v, properties));
  }

 private:
  template <class Value>
  using Passed = std::conditional_t<is_bundle<Value>, const Value&, Value>;

  template <class P, class Vectors>
  IMPETUS_DETAIL_INLINE static void inlined(const F& f, const P& bodies, Scratch& space,
                                            const typename Vectors::Value& t, const Vectors& q,
                                            const Vectors& v, Vectors& a) {
    evaluate(as_force(f), View<Vectors, P, true>(t, q, v, bodies), a, space);
  }

  template <class P, class Vectors>
  IMPETUS_DETAIL_KERNEL static void called(const F& f, const P& bodies, Scratch& space,
                                           Passed<typename Vectors::Value> t, const Vectors& q,
                                           const Vectors& v, Vectors& a) {
    inlined(f, bodies, space, t, q, v, a);
  }
};

}  // namespace impetus::detail
