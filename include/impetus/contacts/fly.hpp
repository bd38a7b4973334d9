#pragma once

#include <impetus/contacts/flight.hpp>
#include <impetus/stepping/report.hpp>

// Takes the impacts of one step by a `Flight`, in place of the search for events.
namespace impetus::detail {

/// The stepper must be exact in free flight, and no contact may rest.
template <class Motion, class S>
bool can_fly(Motion& motion, const Knot<S>& start) {
  return !motion.contacts.rests() && Flight<S>::suits(start, motion.state.size()) &&
         (motion.integrator.order() >= 2 || read_vec<typename S::Value>(start.a, 0).isZero(0));
}

/// Returns false if the step has no impact. Otherwise it restarts the motion: at the step's end, or
/// at an impact that it leaves unsettled.
template <class Motion, class S, class C, class Show>
bool fly(Motion& motion, const Knot<S>& start, const C& end, const Show& show, Report& report) {
  Flight<S>& flight = motion.flight;
  flight.start(start, end, Access::properties(motion.state), motion.contacts.geometry());
  auto hit = flight.next();
  if (!hit) return false;
  motion.flying = true;
  try {
    for (C shown = start.t;; hit = flight.next()) {
      const C now = flight.time();
      if (now != shown) show(std::exchange(shown, now), now, nullptr);
      if (!hit || !motion.contacts.rebound(flight, *hit, motion.state)) break;
      flight.write(now, hit->contact.a, motion.state);
      if (!hit->contact.wall) flight.write(now, hit->contact.b, motion.state);
      motion.behind = true;
      motion.report_impacts(report);
      if (!motion.flying) return true;
      motion.behind = false;
      show(now, now, nullptr);
    }
  } catch (...) {
    if (motion.flying) motion.land();
    throw;
  }
  if (hit) motion.contacts.unsettle();
  motion.land();
  return true;
}

}  // namespace impetus::detail
