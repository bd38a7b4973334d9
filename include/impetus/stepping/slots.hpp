#pragma once

#include <impetus/stepping/problem.hpp>

// A method moves a variable as the velocity of one more body, on the first axis, whose position is
// of no account. So every method that forms velocities inside a step keeps its order on variables.
// Bodies and variables together are the slots of its fields.
namespace impetus::detail {

template <class S>
using SlotsFor = Field<typename S::Value, S::dimensions>;

/// The bodies of a trial state in fields of their own, as a force takes them.
template <class S, class Value>
class TrialBodies {
  using T = typename S::Value;
  using Vectors = Field<Value, S::dimensions, S::capacity>;
  using Slots = Field<Value, S::dimensions>;

 public:
  IMPETUS_DETAIL_COLD explicit TrialBodies(Index bodies)
      : bodies_(bodies), q_(bodies), v_(bodies), a_(bodies) {}

  /// For the fields of a method.
  IMPETUS_DETAIL_INLINE void evaluate(const Context<S>& context, Purpose purpose, const Value& t,
                                      const Slots& q, const Slots& v, Slots& a) {
    const bool has_variables =
        context.force.traits.moves_variables && context.state.variable_count() > 0;
    if constexpr (S::capacity == Dynamic) {
      if (!has_variables) return context.accelerate(purpose, t, q, v, a);
    }
    if constexpr (S::dimensions > 1 || Slots::width > 1) a.fill(0);
    run(
        context, purpose, t,
        [&](Index i, int axis) { return std::tie(q(i, axis), v(i, axis), a(i, axis)); },
        has_variables ? TrialVariables<Value>{&v(bodies_), &a(bodies_)} : TrialVariables<Value>{});
  }

  /// For arrays that list the bodies' axes in turn, and in `u` and `f` then the variables.
  IMPETUS_DETAIL_INLINE void evaluate(const Context<S>& context, Purpose purpose, const Value& t,
                                      const Value* q, const Value* u, Value* f) {
    const Index n = bodies_ * S::dimensions;
    run(
        context, purpose, t,
        [&](Index i, int axis) {
          const Index k = i * S::dimensions + axis;
          return std::tie(q[k], u[k], f[k]);
        },
        context.force.traits.moves_variables ? TrialVariables<Value>{u + n, f + n}
                                             : TrialVariables<Value>{});
  }

 private:
  template <class Place>
  IMPETUS_DETAIL_INLINE void run(const Context<S>& context, Purpose purpose, const Value& t,
                                 const Place& place, const TrialVariables<Value>& variables) {
    for (Index i = 0; i < bodies_; ++i) {
      for_axes<S::dimensions>([&](int axis) {
        q_(i, axis) = std::get<0>(place(i, axis));
        v_(i, axis) = std::get<1>(place(i, axis));
      });
    }
    context.accelerate(purpose, t, q_, v_, a_, variables);
    for (Index i = 0; i < bodies_; ++i)
      for_axes<S::dimensions>([&](int axis) { std::get<2>(place(i, axis)) = a_(i, axis); });
  }

  Index bodies_;
  Vectors q_, v_, a_;
};

/// What an engine keeps for a `SlotProblem`.
template <class S, bool AcceptsPacks>
struct SlotWorkspace {
  explicit SlotWorkspace(Index bodies) : plain(bodies), packed(bodies) {}
  TrialBodies<S, typename S::Value> plain;
  [[no_unique_address]] UsedIf<AcceptsPacks, TrialBodies<S, Wide<typename S::Value>>> packed;
};

/// As `OpaqueProblem`, on slots. `Plain` is the type of the force, if that is a lone `ode` which a
/// method inlines.
template <class S, bool AcceptsPacks, class Plain = void>
class SlotProblem {
  using T = typename S::Value;
  using Workspace = SlotWorkspace<S, AcceptsPacks>;

 public:
  static constexpr ForceTraits traits{.uses_velocity = true,
                                      .accepts_packs = AcceptsPacks,
                                      .chosen_at_run_time = true,
                                      .moves_variables = true};
  static constexpr bool uses_velocity = true;
  static constexpr bool on_slots = true;

  SlotProblem(const Context<S>& context, Purpose purpose, Workspace& workspace)
      : context_(context), purpose_(purpose), workspace_(workspace) {}

  template <class When, class Vectors>
  IMPETUS_DETAIL_NOINLINE void operator()(const When& t, const Vectors& q, const Vectors& v,
                                          Vectors& a) {
    if constexpr (std::same_as<Vectors, SlotsFor<S>>) {
      ++evaluations;
      workspace_.plain.evaluate(context_, purpose_, static_cast<T>(t), q, v, a);
    } else {
      evaluations += lanes<T>;
      workspace_.packed.evaluate(context_, purpose_, t, q, v, a);
    }
  }

  bool packs_pay() const { return context_.packs_pay(); }
  /// From then on the accelerations may lack their reactions.
  Joints<S>& take_joints() { return context_.take_joints(); }
  bool terms_use_velocity() const { return context_.force.terms_use_velocity; }

  /// Adds the rates at packs of trial states, inline.
  template <ForceLike F = Plain>
  IMPETUS_DETAIL_INLINE void rates(const Wide<T>& t, const Wide<T>* y, Wide<T>* dy, Index count) {
    evaluations += lanes<T>;
    add_rates(static_cast<const HeldForce<S, F>&>(context_.force).force(), t, y, dy, count);
  }

  std::int64_t evaluations = 0;

 private:
  Context<S> context_;
  Purpose purpose_;
  Workspace& workspace_;
};

}  // namespace impetus::detail
