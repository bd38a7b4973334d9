#pragma once

#include <impetus/steppers/method.hpp>

// How a method tells the error of each body.
namespace impetus {
namespace detail {

/// The magnitude of a T. That of a dual number has a lane for each derivative.
template <class T>
using SizeOf = decltype(magnitude(std::declval<T>()));

/// One magnitude for each body of `Vectors`, in the same blocks.
template <class Vectors>
using Sizes = Field<SizeOf<typename Vectors::Value>, 1, Vectors::capacity>;

/// Calls `visit(block)` for each block of bodies.
template <class Vectors, class Visit>
IMPETUS_DETAIL_INLINE void for_blocks([[maybe_unused]] Index bodies, const Visit& visit) {
  if constexpr (Vectors::tiny) {
    for_axes<Vectors::capacity>(visit);
  } else {
    for (Index block = 0; block * Vectors::width < bodies; ++block) visit(block);
  }
}

/// The largest magnitude of `component(axis)`.
template <int Dim, class Component>
IMPETUS_DETAIL_INLINE auto largest_axis(const Component& component) {
  auto largest = magnitude(component(0));
  if constexpr (Dim > 1) largest = max(largest, magnitude(component(1)));
  if constexpr (Dim > 2) largest = max(largest, magnitude(component(2)));
  return largest;
}

/// Where a worker that is given no `BodyErrors` gathers them.
template <class T>
class LargestErrors {
 public:
  static SizeOf<T> noise(Index /*body*/) { return 0; }
  template <class Size>
  IMPETUS_DETAIL_INLINE void set(Index /*body*/, const Size& position, const Size& velocity) {
    largest.position = max(largest.position, overall<T>(position));
    largest.velocity = max(largest.velocity, overall<T>(velocity));
  }
  template <class Size>
  IMPETUS_DETAIL_INLINE void set_block(Index block, const Size& position, const Size& velocity) {
    set(block, position, velocity);
  }

  StepErrorOf<T> largest;
};

}  // namespace detail

/// The errors of one step, body by body. A worker gets it as a fifth argument of `step`, if it
/// takes one. It must then set each body's wherever `interval.tolerance` is not 0.
template <class Vectors>
class BodyErrors {
  using Sizes = detail::Sizes<Vectors>;
  using Size = typename Sizes::Value;
  using Block = typename Sizes::Element;

 public:
  BodyErrors(const Sizes& allowed, const Sizes& noise, Sizes& position, Sizes& velocity)
      : allowed_(allowed), noise_(noise), position_(position), velocity_(velocity) {}

  /// What the relative tolerance allowed its velocity in the last step: a goal for an iteration.
  const Size& allowed(Index body) const { return allowed_(body); }
  /// The noise of its acceleration, where that has been found to matter, and otherwise 0.
  const Size& noise(Index body) const { return noise_(body); }

  /// Each is that of the body's worst axis.
  IMPETUS_DETAIL_INLINE void set(Index body, const Size& position, const Size& velocity) {
    position_(body) = position;
    velocity_(body) = velocity;
  }
  /// The same for all the bodies of `Field::element(block)`.
  IMPETUS_DETAIL_INLINE void set_block(Index block, const Block& position, const Block& velocity) {
    position_[block] = position;
    velocity_[block] = velocity;
  }

 private:
  const Sizes& allowed_;
  const Sizes& noise_;
  Sizes& position_;
  Sizes& velocity_;
};

}  // namespace impetus
