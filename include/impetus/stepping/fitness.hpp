#pragma once

#include <impetus/steppers/choice.hpp>

// Which forces a stepper cannot take. docs/combinations.md has the table.
namespace impetus::detail {

/// What a stepper and the rest of a simulation bring to a force.
struct Abilities {
  bool velocities;
  bool variables;
  bool constrained_form;  ///< the method has one of its own
  bool overdamped;
  bool collisions;
  bool derivatives;
};

/// Each condition, of a `force` and what a simulation `has`, with its message. It is a macro since
/// a `static_assert` takes only a literal.
#define IMPETUS_DETAIL_FOR_MISFITS(X)                                                             \
  X(has.overdamped && (force.uses_velocity || force.constrains || force.moves_variables),         \
    "Brownian takes only forces of positions and time, and no rods or variables. Use Langevin.")  \
  X(force.moves_variables && !has.variables,                                                      \
    "this stepper would lose its order on variables. Use Adaptive, or at a fixed step "           \
    "GaussLegendre, Rk4 or VelocityVerlet. A method of your own must accept velocities, and its " \
    "worker must declare needs_only_accelerations.")                                              \
  X(force.uses_velocity && !has.velocities && !force.moves_variables,                             \
    "this stepper would lose its order on a force that depends on velocity. Use Adaptive, or at " \
    "a fixed step GaussLegendre, Rk4 or VelocityVerlet.")                                         \
  X(force.constrains && !has.velocities && (!has.constrained_form || force.reacts),               \
    "this stepper would lose its order on these rods, ropes or constraints. Use Adaptive, or at " \
    "a fixed step VelocityVerlet or Rk4.")                                                        \
  X(force.has_mass_matrix && (has.collisions || force.reacts),                                    \
    "collisions, ropes and dry friction act on bodies in space, and not on the coordinates of a " \
    "lagrangian(). Use an event, or rods.")                                                       \
  X(force.noisy&& has.derivatives,                                                                \
    "derivatives cannot pass through a force that jumps or is approximate. Use all_pairs() with " \
    "a smooth law.")

/// Does not compile for a misfit, unless the force is chosen at run time.
template <ForceTraits Force, Abilities Has>
constexpr bool assert_fit() {
  constexpr ForceTraits force = Force.chosen_at_run_time ? ForceTraits{} : Force;
  constexpr Abilities has = Has;
#define IMPETUS_DETAIL_ASSERT(misfits, message) static_assert(!(misfits), "impetus: " message);
  IMPETUS_DETAIL_FOR_MISFITS(IMPETUS_DETAIL_ASSERT)
#undef IMPETUS_DETAIL_ASSERT
  return true;
}

/// The same at run time.
inline void require_fit(const ForceTraits& force, const Abilities& has) {
#define IMPETUS_DETAIL_REQUIRE(misfits, message) \
  if (misfits) refuse(message);
  IMPETUS_DETAIL_FOR_MISFITS(IMPETUS_DETAIL_REQUIRE)
#undef IMPETUS_DETAIL_REQUIRE
}

#undef IMPETUS_DETAIL_FOR_MISFITS

}  // namespace impetus::detail
