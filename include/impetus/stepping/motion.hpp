#pragma once

#include <impetus/contacts/contacts.hpp>
#include <impetus/stepping/integrator.hpp>

namespace impetus::detail {

/// Who has control while a simulation runs.
enum class Phase : std::uint8_t { idle, stepping, acting, reporting_impact };

/// Sets a phase until the end of a scope.
class InPhase {
 public:
  InPhase(Phase& phase, Phase next) : phase_(phase), before_(std::exchange(phase, next)) {}
  InPhase(const InPhase&) = delete;
  InPhase& operator=(const InPhase&) = delete;
  ~InPhase() { phase_ = before_; }

 private:
  Phase& phase_;
  Phase before_;
};

/// A state, a force and an integrator that agree. Every change goes through here, and either
/// restarts the integrator or throws and changes nothing.
template <class S, class F, class Options, class Hard>
struct Motion {
  using T = typename S::Value;
  using C = Time<T>;
  using Contacts = ContactsOf<S, Hard, Options::Method::accepts_velocity>;
  /// The force, with that of resting contacts added.
  using Dynamics =
      std::remove_cvref_t<decltype(std::declval<Contacts>().support(std::declval<const F&>()))>;
  using Integrator = detail::Integrator<S, Dynamics, Options, Contacts::any>;

  /// Whether impacts may be left to a `Flight`.
  static constexpr bool flies = Contacts::any && traits_of<AsForce<F>, T, S::dimensions>.constant &&
                                (S::capacity == Dynamic || S::capacity >= Flight<S>::least_bodies);

  Motion(S start, F given, Options options, const Hard& collisions)
      : state(std::move(start)),
        force(std::move(given)),
        stepper(std::move(options)),
        contacts(collisions, state),
        integrator(state, contacts.support(*force), stepper) {}

  Status run(const Leg<C>& leg, Report& report) {
    if (leg.leaves_jump) ++revision;
    return integrator.run(state, contacts.support(*force), leg, report);
  }

  /// Sets `state` to a time within the last step.
  void move_to(const C& t) {
    if constexpr (flies) {
      if (flying) return flight.write(t, state);
    }
    integrator.read(state, contacts.support(*force), t);
  }

  /// During an impact in flight, only its own bodies are written to `state` until it is asked for.
  const S& current() const {
    if constexpr (flies) {
      if (behind) flight.write(flight.time(), state);
      behind = false;
    }
    return state;
  }

  /// Calls the user's function for the last impacts.
  void report_impacts(Report& report) {
    const InPhase reporting(phase, Phase::reporting_impact);
    report.impacts += contacts.report_impacts();
  }

  /// Ends a flight where it stands, and starts again from there.
  void land() {
    behind = true;
    restart();
  }

  void knot_at(const C& t, Knot<S>& knot) {
    integrator.read(state, contacts.support(*force), t, knot);
  }

  /// At `state`, without touching what the steps use.
  void accelerations(typename Knot<S>::Vectors& a) {
    integrator.evaluate(state, contacts.support(*force), a);
  }

  /// Starts again from the time, positions and velocities of `state`.
  void restart() {
    integrator.restart(current(), true);
    flying = false;
    ++revision;
  }

  /// If bodies have been removed, the force follows the others to their new indices.
  void set_state(const S& next) {
    contacts.check(next);
    const Index count = state.size();
    if (count == 0 || (next.size() >= count && next.id(count - 1) == state.id(count - 1))) {
      rebuild(next, *force);
    } else {
      F renumbered = *force;
      renumber(renumbered, Renumbering(state, next));
      rebuild(next, renumbered);
      force.emplace(std::move(renumbered));
    }
    state = next;
  }

  void set_force(F next) {
    rebuild(current(), next);
    force.emplace(std::move(next));
  }

  /// Runs an event's action, on the scratch state `trial`.
  template <class Action>
  void act(const Action& action, S& trial) {
    trial = state;
    {
      const InPhase acting(phase, Phase::acting);
      action(trial);
    }
    if (trial.time() != state.time()) refuse("an event's action cannot change the time.");
    if (!same_bodies(trial, state)) return set_state(trial);
    if (Access::positions(trial) == Access::positions(state) &&
        Access::velocities(trial) == Access::velocities(state)) {
      return;
    }
    contacts.check(trial);
    contacts.unsettle();
    state = trial;
    restart();
  }

  /// Resolves the impacts at the present state, and finds the contacts that rest.
  void settle([[maybe_unused]] int direction, [[maybe_unused]] Report& report) {
    if constexpr (Contacts::any) {
      while (contacts.unsettled()) {
        if (contacts.stalls(state.time())) {
          report.status = Status::zeno;
          return;
        }
        const bool finite = contacts.settle(state, direction, [&](auto& a) { accelerations(a); });
        restart();
        if (!finite) {
          report.status = Status::non_finite;
          return;
        }
        report_impacts(report);
      }
    }
  }

  mutable S state;
  std::optional<F> force;  // Never empty: a lambda cannot be assigned, but can be made anew.
  Options stepper;
  Contacts contacts;
  Integrator integrator;
  std::int64_t revision = 0;  ///< counts the restarts
  Phase phase = Phase::idle;
  [[no_unique_address]] std::conditional_t<flies, Flight<S>, std::monostate> flight;
  bool flying = false;  ///< the flight knows the motion, and the integrator does not
  mutable bool behind = false;

 private:
  void rebuild(const S& next_state, const F& next_force) {
    integrator = Integrator(next_state, contacts.support(next_force), stepper);
    contacts.unsettle();
    flying = false;
    ++revision;
  }

  /// Whether nothing differs but the time, positions and velocities.
  static bool same_bodies(const S& a, const S& b) {
    const Index count = a.size();
    if (Access::properties(a).box != Access::properties(b).box) return false;
    if (count != b.size() || (count > 0 && a.id(count - 1) != b.id(count - 1))) return false;
    const auto columns = [](const S& s) {
      return Access::properties(s).columns(Access::properties(s));
    };
    return std::ranges::equal(columns(a), columns(b), [](auto* x, auto* y) { return *x == *y; });
  }
};

}  // namespace impetus::detail
