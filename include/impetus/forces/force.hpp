#pragma once

#include <impetus/state/view.hpp>
#include <optional>
#include <tuple>

namespace impetus {

/// What the library must know of a force at compile time. A force states it as the member
/// `template <class T, int Dim> static constexpr ForceTraits traits`, or takes these defaults.
struct ForceTraits {
  bool uses_velocity = false;  ///< without it, the view refuses to give velocities
  bool accepts_packs = false;  ///< whether the view's scalar may be a pack of trial states
  bool conservative = true;    ///< false: it has no potential, and `energy` leaves it out
  /// With more bodies than this, the force has a better use for the lanes than trial states.
  Index packs_pay_up_to = std::numeric_limits<Index>::max();
  bool noisy = false;     ///< it is approximate or it jumps, by as much as its member `noise` says
  bool constant = false;  ///< each body's acceleration never changes
};

/// How far a force is from being smooth. An adaptive stepper cannot go far below that.
struct Noise {
  double relative = 0;  ///< an error, as a fraction of the force
  double jump = 0;      ///< a leap of an acceleration, m/s^2
};

/// Maps the indices of bodies before an edit to those after it. A removed body has none.
class Renumbering {
 public:
  template <class S>
  Renumbering(const S& before, const S& after) {
    for (Index i = 0, j = 0; i < before.size(); ++i) {
      while (j < after.size() && after.id(j) < before.id(i)) ++j;
      const bool kept = j < after.size() && after.id(j) == before.id(i);
      indices_.push_back(kept ? std::optional(j) : std::nullopt);
    }
  }
  std::optional<Index> operator()(Index before) const { return indices_.at(before); }

 private:
  std::vector<std::optional<Index>> indices_;
};

/// The base of every force. A force is a copyable class with the const member
/// `accelerate(const auto& view, auto& out)`. It may also have:
/// - `traits`: see `ForceTraits`;
/// - `potential(const auto& view)`: its potential energy;
/// - `prepare(const auto& state)`: checks the set-up. What it returns, if anything, is scratch
///   that the simulation keeps and passes to `accelerate` as a third argument. Results must not
///   depend on what earlier calls left there;
/// - `noise(const auto& view)`: its `Noise`, if its traits say that it has any;
/// - `renumber(const Renumbering&)`: follows its bodies when others are removed.
struct ForceBase {};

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

struct NoScratch {};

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
  using T = std::remove_cvref_t<decltype(Access::properties(view).mass(0))>;
  const auto allowed =
      recast<traits_of<F, T, V::dimensions>.uses_velocity>(view, Access::properties(view));
  if constexpr (std::same_as<Scratch, NoScratch>) {
    force.accelerate(allowed, out);
  } else {
    force.accelerate(allowed, out, scratch);
  }
}

/// Sets `result` to the accelerations at a trial state.
template <Force F, class Vectors, class P, class Scratch>
IMPETUS_DETAIL_INLINE void evaluate(const F& force, const View<Vectors, P, true>& view,
                                    Vectors& result, Scratch& scratch) {
  result.fill(-0.0);  // The one value whose addition the compiler may drop.
  Accelerations<Vectors, P> out(result, Access::properties(view));
  detail::accelerate(force, view, out, scratch);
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

/// Calls `visit(part, other's part...)` for the parts of scratch that remember earlier calls. Such
/// a part has `follow(other)`, by which it comes to remember the same, and `archive(ar)`.
template <class Visit, class Scratch, class... Others>
void for_memories(const Visit& visit, Scratch& scratch, Others&... others) {
  if constexpr (requires { scratch.follow(scratch); }) {
    visit(scratch, others...);
  } else if constexpr (requires { std::tuple_size<Scratch>::value; }) {
    unroll<std::tuple_size_v<Scratch>>(
        [&](auto i) { for_memories(visit, std::get<i>(scratch), std::get<i>(others)...); });
  }
}

/// Calls `visit(law, i, j, bond)` for each pair of bodies between which the force acts.
template <Force F, class V, class Visit>
void for_each_pair(const F& force, const V& view, Visit& visit) {
  if constexpr (requires { force.for_each_pair(view, visit); }) force.for_each_pair(view, visit);
}

template <class F>
void renumber(F& force, const Renumbering& renumbering) {
  if constexpr (requires { force.renumber(renumbering); }) force.renumber(renumbering);
}

}  // namespace detail
}  // namespace impetus
