#pragma once

#include <impetus/contacts/fly.hpp>
#include <impetus/events/event.hpp>
#include <impetus/stepping/report.hpp>
#include <impetus/stepping/search.hpp>

namespace impetus::detail {

/// A simulation's events. It finds them and the impacts in each step, and carries them out.
template <class S>
class Dispatcher {
  using T = typename S::Value;
  using C = Time<T>;

 public:
  explicit Dispatcher(const S& state) : search_(state), trial_(state), spare_(state) {}

  Index add(Event<S> event) {
    if (!event.when) refuse("an event needs a function `when`.");
    tracks_.resize(events_.size());
    tracks_.emplace_back();
    events_.push_back({next_id_, std::move(event)});
    return next_id_++;
  }

  void remove(Index id) {
    const auto found = std::ranges::find(events_, id, &Entry::id);
    if (found == events_.end()) refuse("there is no event ", id, ".");
    tracks_.erase(tracks_.begin() + (found - events_.begin()));
    events_.erase(found);
  }

  bool empty() const { return events_.empty(); }

  std::vector<Index> ids() const {
    std::vector<Index> all(events_.size());
    std::ranges::transform(events_, all.begin(), &Entry::id);
    return all;
  }

  template <class Archive>
  void archive(Archive& ar) {
    ar.line("direction");
    ar(direction_);
    for (std::size_t k = 0; k < events_.size(); ++k) tracks_[k].archive(ar);
  }

  /// Called as a call starts, with the motion at rest between two steps.
  template <class Motion>
  void begin(Motion& motion, int direction, Report& report) {
    searched_revision_ = -1;
    tracks_.resize(events_.size());
    for (std::size_t k = 0; k < events_.size(); ++k) {
      Track<T>& track = tracks_[k];
      track.wanted = direction * static_cast<int>(events_[k].event.crossing);
      if (direction != direction_ && track.band > 0) track.fire(track.fired_at);
    }
    if (std::exchange(direction_, direction) != direction) motion.contacts.unsettle();
    follow(motion, report);
  }

  /// Goes through the step just taken. `show(begin, end, knot)` passes a part of it to the
  /// observers. If an event changes the motion, the rest of the step is dropped.
  template <class Motion, class Show>
  void scan(Motion& motion, const Show& show, Report& report) {
    const auto exact = [&](const C& t, Knot<S>& knot) { motion.knot_at(t, knot); };
    const auto value = [&](std::size_t k, const S& state) {
      return k < events_.size() ? value_of(k, state)
                                : motion.contacts.value(k - events_.size(), state);
    };
    const auto revision = motion.revision;
    const C end = motion.integrator.time();
    C shown = motion.integrator.begin();
    const bool continues = std::exchange(searched_revision_, -1) == revision;
    if (!continues) search_.calibrate(motion.integrator.order(), motion.integrator.tolerance());
    search_.start(shown, end, continues, exact);
    if constexpr (Motion::flies) {
      if (events_.empty() && can_fly(motion, search_.reached())) {
        if (!fly(motion, search_.reached(), end, show, report)) return show(shown, end, nullptr);
        follow(motion, report);
        const C now = motion.state.time();
        return show(now, now, nullptr);
      }
    }
    try {
      // Contacts may want the step in several stretches.
      for (C to = end;; search_.start(search_.reached().t, to, true, exact)) {
        const C from = search_.reached().t;
        tracks_.resize(events_.size());
        if (!motion.contacts.watch(motion.state, search_.reached(), search_.end(), tracks_)) {
          to = from + (to - from) / 2;
          continue;
        }
        using Outcome = typename RootSearch<S>::Outcome;
        for (Outcome outcome; (outcome = search_.find(tracks_, motion.state, value, exact)) !=
                              Outcome::end_of_step;) {
          const C t = search_.reached().t;
          if (t != shown) show(std::exchange(shown, t), t, &search_.reached());
          search_.reached().write(motion.state);
          if (outcome == Outcome::root) {
            fire(motion, report);
          } else {
            report.status =
                outcome == Outcome::overflow ? Status::non_finite : Status::unresolved_event;
          }
          if (report.status != Status::finished && motion.revision == revision) motion.restart();
          if (motion.revision != revision) return show(t, t, nullptr);
        }
        if (!Motion::Contacts::any || to == end) break;
        to = 2 * abs(C(to - from)) < abs(C(end - to)) ? C(to + 2 * (to - from)) : end;
      }
    } catch (...) {
      // The step's end lies past events that have not happened.
      if (motion.revision == revision) {
        search_.reached().write(motion.state);
        motion.restart();
      }
      throw;
    }
    searched_revision_ = revision;
    if (shown != end) show(shown, end, nullptr);
  }

 private:
  struct Entry {
    Index id;
    Event<S> event;
  };

  T value_of(std::size_t k, const S& state) const {
    const T g = events_[k].event.when(state);
    if (!is_finite(g)) {
      refuse("`when` of event ", events_[k].id, " is ", g, " at t = ", state.time(),
             ", but must be finite.");
    }
    return g;
  }

  /// Carries out all that is due: the events in the order of their registration, then the impacts.
  template <class Motion>
  void fire(Motion& motion, Report& report) {
    const auto revision = motion.revision;
    Knot<S>& here = search_.reached();
    motion.accelerations(here.a);
    fired_.clear();
    for (std::size_t k = 0; k < events_.size(); ++k) {
      if (tracks_[k].due && tracks_[k].accumulates(search_.step())) {
        report.status = Status::zeno;
        report.stopped_by = events_[k].id;
        return;
      }
    }
    for (std::size_t k = 0; k < events_.size(); ++k) {
      Track<T>& track = tracks_[k];
      if (!track.due) continue;
      // An earlier action may have moved the state away from this root.
      if (motion.revision != revision &&
          abs(value_of(k, motion.state)) > abs(track.value) + 4 * track.jump) {
        continue;
      }
      const auto& [id, event] = events_[k];
      if (event.then) motion.act(event.then, trial_);
      fired_.push_back({k, track.side});
      track.fire(motion.state.time());
      ++report.events;
      if (event.stop && !report.stopped_by) {
        report.status = Status::stopped;
        report.stopped_by = id;
      }
    }
    const auto due = [](const Track<T>& track) { return track.due; };
    if (std::any_of(tracks_.begin() + events_.size(), tracks_.end(), due)) {
      motion.contacts.unsettle();
    } else if (motion.revision == revision) {
      // An action may have changed something that a law refers to.
      motion.accelerations(spare_.a);
      if (spare_.a == here.a) return;
      motion.restart();
    }
    follow(motion, report);
    hold_rebounds(motion);
  }

  /// Catches up with a state that may have been changed.
  template <class Motion>
  void follow(Motion& motion, Report& report) {
    motion.settle(direction_, report);
    if (spare_.q.size() != Access::positions(motion.state).size() ||
        bodies_ != motion.state.size()) {
      bodies_ = motion.state.size();
      search_.resize(motion.state);
      spare_ = Knot<S>(motion.state);
    }
    for (std::size_t k = 0; k < events_.size(); ++k) tracks_[k].jump_to(value_of(k, motion.state));
  }

  /// An event that has turned the motion back stays on its side of zero. So the next crossing
  /// fires however small the hop before it, and nothing slips through.
  template <class Motion>
  void hold_rebounds(Motion& motion) {
    if (fired_.empty()) return;
    motion.accelerations(spare_.a);
    for (const auto& [k, side] : fired_) {
      Track<T>& track = tracks_[k];
      if (track.side != 0 || abs(track.value) > max(track.band, track.jump)) continue;
      const C lead = direction_ * min(C(4096 * track.lag), search_.step());
      trial_ = motion.state;
      spare_.read(trial_);
      spare_.t += lead;
      spare_.q.for_each([&](Index e) {
        spare_.q[e] += static_cast<T>(lead) * spare_.v[e];
        spare_.v[e] += static_cast<T>(lead) * spare_.a[e];
      });
      spare_.write(trial_);
      if (side * value_of(k, trial_) >= 0) track.side = side;
      track.acted = true;
    }
  }

  struct Fired {
    std::size_t event;
    int side;
  };

  std::vector<Entry> events_;
  std::vector<Track<T>> tracks_;  ///< one for each event, then those of the step's contacts
  std::vector<Fired> fired_;
  RootSearch<S> search_;
  S trial_;
  Knot<S> spare_;
  std::int64_t searched_revision_ = -1;  ///< of the last step, if it was searched to its end
  Index bodies_ = 0;
  Index next_id_ = 0;
  int direction_ = 0;
};

}  // namespace impetus::detail
