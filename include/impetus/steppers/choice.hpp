#pragma once

#include <impetus/laws/traits.hpp>
#include <impetus/steppers/method.hpp>

namespace impetus::detail {

/// What decides a stepper's choice of method.
struct Situation {
  Index bodies;
  double tolerance;
  ForceTraits force;
};

/// How a stepper chooses its method at set-up, for N bodies of scalar T and a force that does no
/// more than `Bounds` says. It calls `use.operator()<Method>()` once.
template <class Options>
struct Choice {
  template <class T, int N, ForceTraits Bounds, class Use>
  static constexpr void choose(const Situation& /*situation*/, const Use& use) {
    use.template operator()<typename Options::Method>();
  }
};

/// What takes the place of a method on a force that reads no velocity.
template <class M>
struct WithoutVelocity {
  using Type = M;
};

/// A stepper that chooses as it would for members in lanes, also for a member that runs alone.
template <class Options>
struct AsInLanes : Options {};

template <class Options>
struct Choice<AsInLanes<Options>> {
  template <class T, int N, ForceTraits Bounds, class Use>
  static constexpr void choose(const Situation& situation, const Use& use) {
    Choice<Options>::template choose<T, N, ForceTraits{.uses_velocity = Bounds.uses_velocity}>(
        situation, use);
  }
};

}  // namespace impetus::detail
