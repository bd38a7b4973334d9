#pragma once

#include <impetus/forces/scratch.hpp>
#include <impetus/laws/lost_bodies.hpp>
#include <impetus/laws/traits.hpp>
#include <impetus/state/view.hpp>
#include <optional>

namespace impetus {

/// How far a force is from being smooth. An adaptive stepper cannot go far below that.
struct Noise {
  double relative = 0;  ///< an error, as a fraction of the force
  double jump = 0;      ///< a leap of an acceleration, m/s^2

  /// That of two forces that act together.
  friend Noise operator+(const Noise& a, const Noise& b) {
    return {a.relative > b.relative ? a.relative : b.relative, a.jump + b.jump};
  }
};

/// Maps the indices of bodies before an edit to those after it. A removed body has none. A force
/// that keeps its `id` can `find` it again, should an earlier state or a checkpoint bring it back.
class Renumbering {
 public:
  template <class S>
  Renumbering(const S& before, const S& after) : before_(before.size()), after_(after.size()) {
    for (Index i = 0; i < before.size(); ++i) before_[i] = before.id(i);
    for (Index i = 0; i < after.size(); ++i) after_[i] = after.id(i);
  }

  /// The number of bodies before the edit.
  Index size() const { return before_.size(); }

  std::optional<Index> operator()(Index before) const { return find(id(before)); }

  std::int64_t id(Index before) const {
    if (before < 0 || before >= before_.size()) {
      throw std::out_of_range(detail::message("there was no body ", before, " to renumber."));
    }
    return before_[before];
  }

  /// The index after the edit of the body with this id.
  std::optional<Index> find(std::int64_t id) const {
    const std::int64_t* const end = after_.data() + after_.size();
    const std::int64_t* const found = std::lower_bound(after_.data(), end, id);
    return found != end && *found == id ? std::optional<Index>(found - after_.data())
                                        : std::nullopt;
  }

 private:
  detail::Buffer<std::int64_t> before_, after_;  ///< the ids, which rise
};

/// The base of every force. A force is a copyable class with the const member
/// `accelerate(const auto& view, auto& out)`. It may also have:
/// - `traits`: see `ForceTraits`;
/// - `potential(const auto& view)`: its potential energy;
/// - `prepare(const auto& state)`: checks the set-up. What it returns, if anything, is scratch
///   that the simulation keeps and passes to `accelerate` as a third argument. Beyond their
///   rounding, results must not depend on what earlier calls left there. See `forces/scratch.hpp`;
/// - `noise(const auto& view)`: its `Noise`, if its traits say that it has any;
/// - `renumber(const Renumbering&)`: follows its bodies when some are removed or come back;
/// - `for_each_pair(view, visit)`: calls `visit(law, i, j, bond)` for each pair under a central
/// law;
/// - `add_virial(view, scratch, sum)`: just after `accelerate`, adds s F^T for each force F that it
///   gave a body as if that stood the vector s from its position;
/// - `kinetic_energy(view)`: as a `std::optional`, where that is not m v^2 / 2;
/// - `template <class T, int Dim> static constexpr bool has_energy`: whether `potential` compiles,
///   if that depends on a law or a force inside it.
struct ForceBase {
  /// Whether it may act between the nearest images in a periodic box. `virial` then needs its
  /// pairs.
  static constexpr bool acts_across_box = true;
};

template <class F>
concept Force = std::derived_from<F, ForceBase> && std::copy_constructible<F>;

// The calls through which the library reaches a force, with the defaults filled in.
namespace detail {

template <class F, class T, int Dim>
inline constexpr ForceTraits traits_of = [] {
  if constexpr (requires { F::template traits<T, Dim>; }) {
    return F::template traits<T, Dim>;
  } else {
    return ForceTraits{};
  }
}();

template <class T, int Dim, Force F>
ForceTraits present_traits([[maybe_unused]] const F& force) {
  if constexpr (traits_of<F, T, Dim>.chosen_at_run_time) {
    return force.template present_traits<T, Dim>();
  } else {
    return traits_of<F, T, Dim>;
  }
}

/// Whether `potential` compiles, for those who must ask at run time.
template <class F, class T, int Dim>
inline constexpr bool has_energy = [] {
  if constexpr (requires { F::template has_energy<T, Dim>; }) {
    return F::template has_energy<T, Dim>;
  } else {
    return !traits_of<F, T, Dim>.conservative ||
           requires(const F& force, const State<T, Dim>& state) {
             force.potential(view_of(state));
           };
  }
}();

template <Force F, class S>
auto prepare(const F& force, const S& state) {
  if constexpr (!requires { force.prepare(state); }) {
    return NoScratch{};
  } else if constexpr (std::is_void_v<decltype(force.prepare(state))>) {
    force.prepare(state);
    return NoScratch{};
  } else {
    return force.prepare(state);
  }
}

template <class F, class S>
using ScratchOf = decltype(detail::prepare(std::declval<const F&>(), std::declval<const S&>()));

template <Force F, class V, class Out, class Scratch>
IMPETUS_DETAIL_INLINE void accelerate(const F& force, const V& view, Out& out, Scratch& scratch) {
  using T = std::remove_cvref_t<decltype(view.properties().mass(0))>;
  constexpr ForceTraits traits = traits_of<F, T, V::dimensions>;
  using Bodies = std::remove_cvref_t<decltype(ViewAccess::properties(out))>;
  using Allowed = Accelerations<VectorsOf<V>, Bodies, traits.moves_variables>;
  const auto shown = view.template with<traits.uses_velocity>(view.properties());
  if constexpr (!std::same_as<Out, Allowed>) {
    Allowed allowed(out.sums(), ViewAccess::properties(out), ViewAccess::rates(view));
    detail::accelerate(force, view, allowed, scratch);
  } else if constexpr (std::same_as<Scratch, NoScratch>) {
    force.accelerate(shown, out);
  } else {
    force.accelerate(shown, out, scratch);
  }
}

/// The terms of a force that are not self-contained: those that may read inputs.
struct InputTerms {
  bool alone = true;  ///< the force has no others
  bool use_velocity = false;

  void add(const ForceTraits& term) {
    alone = alone && !term.self_contained;
    use_velocity = use_velocity || (!term.self_contained && term.uses_velocity);
  }
};

template <class T, int Dim, Force F>
InputTerms input_terms(const F& force) {
  InputTerms found;
  if constexpr (requires { force.template input_terms<T, Dim>(); }) {
    found = force.template input_terms<T, Dim>();
  } else {
    found.add(present_traits<T, Dim>(force));
  }
  return found;
}

/// Sets the rates to zero, if any are wanted.
template <class V>
IMPETUS_DETAIL_INLINE void clear_rates(const V& view) {
  if (auto* const rates = ViewAccess::rates(view)) {
    for (Index k = 0; k < view.variable_count(); ++k) rates[k] = -0.0;
  }
}

/// Lets a mass matrix turn the sum of all terms into accelerations.
template <Force F, class V, class Vectors, class Scratch>
IMPETUS_DETAIL_INLINE void finish([[maybe_unused]] const F& force, [[maybe_unused]] const V& view,
                                  [[maybe_unused]] Vectors& a, [[maybe_unused]] Scratch& scratch) {
  using T = std::remove_cvref_t<decltype(view.properties().mass(0))>;
  if constexpr (traits_of<F, T, V::dimensions>.has_mass_matrix) {
    if constexpr (requires { force.finish(view, a, scratch); }) force.finish(view, a, scratch);
  }
}

/// Sets `result` to the accelerations at a trial state, and the view's rates likewise.
template <Force F, class Vectors, class P, class Scratch>
IMPETUS_DETAIL_INLINE void evaluate(const F& force, const View<Vectors, P, true>& view,
                                    Vectors& result, Scratch& scratch) {
  result.fill(-0.0);  // The one value whose addition the compiler may drop.
  clear_rates(view);
  if constexpr (requires { move_variables_alone(force, view); }) {
    move_variables_alone(force, view);
  } else {
    Accelerations<Vectors, P> out(result, view.properties());
    detail::accelerate(force, view, out, scratch);
    detail::finish(force, view, result, scratch);
  }
}

template <Force F, class V>
typename V::Value potential(const F& force, const V& view) {
  if constexpr (requires { force.potential(view); }) {
    return force.potential(view);
  } else {
    static_assert(!traits_of<F, typename V::Value, V::dimensions>.conservative,
                  "impetus: the energy would be incomplete. Give this force a member "
                  "potential(view), or declare it with traits{.conservative = false}.");
    return 0;
  }
}

/// For those who learn only at run time that a term lacks its energy.
[[noreturn]] inline void refuse_energy(Index term) {
  refuse(
      "the energy would be incomplete: term ", term,
      " of the force, counted from 0, has no potential. Write with_potential(law, potential), or "
      "non_conservative(law) for a drag or a drive.");
}

/// The kinetic energy, for a force that has a rule of its own for it.
template <Force F, class V>
std::optional<typename V::Value> own_kinetic_energy(const F& force, const V& view) {
  if constexpr (requires { force.kinetic_energy(view); }) {
    return force.kinetic_energy(view);
  } else {
    return std::nullopt;
  }
}

template <Force F, class V>
Noise noise_of(const F& force, const V& view) {
  if constexpr (traits_of<F, typename V::Value, V::dimensions>.noisy) {
    return force.noise(view);
  } else {
    return {};
  }
}

/// Calls `visit(law, i, j, bond)` for each pair of bodies between which the force acts.
template <Force F, class V, class Visit>
void for_each_pair(const F& force, const V& view, Visit& visit) {
  if constexpr (requires { force.for_each_pair(view, visit); }) force.for_each_pair(view, visit);
}

template <class S>
class Trajectory;

/// Lets the terms that react attach their extensions to a trajectory, for these bodies.
template <Force F, class S>
void extend([[maybe_unused]] const F& force, [[maybe_unused]] Trajectory<S>& trajectory,
            [[maybe_unused]] const Properties<typename S::Value, S::capacity>& bodies) {
  if constexpr (traits_of<F, typename S::Value, S::dimensions>.reacts) {
    if constexpr (requires { force.extend(trajectory, bodies); }) {
      force.extend(trajectory, bodies);
    } else if (present_traits<typename S::Value, S::dimensions>(force).reacts) {
      refuse(
          "DryFriction cannot stick inside a loop of your own. Add it as a term, within only() if "
          "need be.");
    }
  }
}

template <class S>
struct Parts;

/// Adds a force's rods, constraints and springs to `parts`: see `forces/parts.hpp`.
template <Force F, class S, class P>
void describe([[maybe_unused]] const F& force, [[maybe_unused]] Parts<S>& parts,
              [[maybe_unused]] const P& bodies) {
  if constexpr (requires { force.describe(parts, bodies); }) force.describe(parts, bodies);
}

template <class F>
void renumber(F& force, const Renumbering& renumbering) {
  if constexpr (requires { force.renumber(renumbering); }) force.renumber(renumbering);
}

}  // namespace detail
}  // namespace impetus
