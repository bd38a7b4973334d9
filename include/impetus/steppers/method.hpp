#pragma once

#include <impetus/laws/traits.hpp>
#include <impetus/numeric/measure.hpp>
#include <impetus/state/field.hpp>
#include <optional>

// The contract between a simulation and an integration method.
namespace impetus {

/// The stretch of time that one step covers.
template <class T>
struct Interval {
  Time<T> begin;
  Time<T> end;  ///< where to evaluate the force for the step's end
  T length;     ///< negative backwards in time
  /// The relative tolerance in force, or 0 where no error estimate is wanted.
  double tolerance = 0;

  /// The time at the fraction c of the step.
  Time<T> at(const T& c) const { return begin + static_cast<Time<T>>(c * length); }
};

namespace detail {

/// For a method that carries nothing from one step to the next.
struct NoMemory {
  explicit NoMemory(Index /*bodies*/) {}
  void archive(auto& /*ar*/) {}
};

/// One end of a step: positions, velocities, accelerations, and all else that the next step needs.
template <class Vectors, class Memory = NoMemory>
struct Point {
  IMPETUS_DETAIL_COLD explicit Point(Index bodies)
      : q(bodies), v(bodies), a(bodies), memory(bodies) {}
  Vectors q, v, a;
  [[no_unique_address]] Memory memory;
};

template <class R>
struct StepErrorIn {
  R position = 0;
  R velocity = 0;
  bool converged = true;  ///< false if an implicit method could not solve its equations
};

template <class T>
using StepErrorOf = StepErrorIn<Measure<T>>;

}  // namespace detail

/// What a step says of itself: the errors `position` and `velocity`, each the largest over all
/// components, and whether it `converged`.
using StepError = detail::StepErrorIn<double>;

/// A one-step method for q'' = f(t, q, v). It has:
/// - `order`, and `accepts_velocity`: whether it keeps that order when f depends on v;
/// - optionally `error_order`: the power of h in its error estimate, if it can adapt;
/// - optionally `noise_gain`: how much that estimate amplifies noise in the force, by default 3;
/// - optionally `static void check_force(const ForceTraits&, bool at_fixed_step)`, which throws for
///   a force that it cannot take;
/// - optionally `static std::string settings_text(stepper)`: its own options, which must be the
///   same where a checkpoint is loaded;
/// - optionally `takes_members = true`, if its worker runs on packs of an ensemble's members;
/// - `template <class Vectors> class Worker`, which holds scratch. It is made at set-up and after
///   each edit, from `(stepper, f)` if it can be and otherwise from the number of bodies. It has
///   `StepError step(f, interval, from, to)`, which sets the fields `q`, `v` and `a` of `to` from
///   `from` alone, and may take `BodyErrors` as a fifth argument. A worker may name a type
///   `Memory`, to have one as the `memory` of each. For checkpoints that lists its numbers and
///   fields in `void archive(auto& ar) { ar(its, members); }`.
///
/// `f` is the problem. It lasts for one call, and compiles only what it is asked:
/// - `f(t, q, v, a)` sets `a`. On fields of `Dual` numbers it also gives the Jacobian times the
///   derivatives of `q` and `v`, exactly;
/// - `f.size()`, `f.mass(i)`, `f.pinned(i)`, `f.id(i)`, and `f.properties()` as in a `View`;
/// - `f.for_each_term(visit)` splits the force. It calls `visit(term, add)`, where
///   `add(t, q, v, a)` adds that term's accelerations to `a`;
/// - its type has the force's `traits`. If those accept packs, and `f.packs_pay()`, the fields may
///   hold packs of trial states.
///
/// A worker that asks only the first of these, in the state's own scalar, may say so with
/// `static constexpr bool needs_only_accelerations = true`. It is then compiled once for all
/// forces. If its method accepts velocities it also moves variables, each as the velocity of one
/// more body.
template <class M>
concept Method = requires {
  { M::order } -> std::convertible_to<int>;
  { M::accepts_velocity } -> std::convertible_to<bool>;
  typename M::template Worker<Field<double, 1>>;
};

/// The fields of a stepper that adapts its step. All are optional.
/// - `tolerance`: the error allowed in one step, relative to each body's own motion. The default
///   is 1e-10, or 100 times the scalar's epsilon if that is more.
/// - `position_tolerance`, `velocity_tolerance`: absolute errors allowed on top of that.
/// - `first_step`, `min_step`, `max_step`: lengths, always positive.
/// - `max_steps`: the steps allowed in one call, rejected ones included.
/// - `variable_tolerance`: the absolute error allowed to each variable, on top of the relative one.
#define IMPETUS_DETAIL_TOLERANCE_FIELDS(T)           \
  std::optional<double> tolerance = std::nullopt;    \
  double position_tolerance = 0;                     \
  double velocity_tolerance = 0;                     \
  std::optional<Param<T>> first_step = std::nullopt; \
  Param<T> min_step = 0;                             \
  std::optional<Param<T>> max_step = std::nullopt;   \
  std::int64_t max_steps = 100'000'000;              \
  double variable_tolerance = 0

/// Any method, at a fixed step.
template <Method M, Scalar T = double>
struct WithStep {
  Param<T> step = detail::unset;
  using Method = M;
};

/// Any method that has an error estimate, at a tolerance.
template <Method M, Scalar T = double>
struct WithTolerance {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  using Method = M;
};

namespace detail {

template <class S>
concept HasStep = requires(const S& stepper) { stepper.step; };

template <class S>
concept HasTolerance = requires(const S& stepper) { stepper.tolerance; };

template <class Worker>
struct MemoryOf {
  using Type = NoMemory;
};
template <class Worker>
  requires requires { typename Worker::Memory; }
struct MemoryOf<Worker> {
  using Type = typename Worker::Memory;
};

/// An array of `Count` zero fields.
template <class Vectors, int Count>
IMPETUS_DETAIL_COLD std::array<Vectors, Count> make_fields([[maybe_unused]] Index bodies) {
  std::array<Vectors, Count> fields;
  if constexpr (Vectors::capacity == Dynamic && Count > 0) {
    for (Vectors& field : fields) field = Vectors(bodies);
  }
  return fields;
}

/// What rounding has so far dropped from the sums of positions and velocities.
template <class Vectors>
struct Carry {
  explicit Carry(Index bodies) : q(bodies), v(bodies) {}
  void archive(auto& ar) { ar(q, v); }
  Vectors q, v;
};

/// Returns `value + change`, where `change` includes the last carry, and sets the next carry.
template <class L>
IMPETUS_DETAIL_INLINE L add_with_carry(const L& value, const L& change, L& carry) {
  const L sum = value + change;
  carry = change - (sum - value);
  return sum;
}

}  // namespace detail

/// A small value that names a `Method`, and has either a `step` or the fields of `WithTolerance`.
/// A static `name`, if it has one, identifies it in checkpoints.
template <class S>
concept Stepper = std::copy_constructible<S> && Method<typename S::Method> &&
                  (detail::HasStep<S> || detail::HasTolerance<S>);

}  // namespace impetus
