#pragma once

#include <impetus/contacts/flight.hpp>
#include <impetus/contacts/solver.hpp>
#include <impetus/stepping/roots/watch.hpp>

namespace impetus::detail {

/// Hard spheres and walls: what to watch for in a step, and what happens at an impact.
///
/// With d the tolerance and A the largest acceleration among the bodies in contact:
/// - all gaps below d / 2 are resolved together, and overlaps above d / 2 are pushed apart;
/// - a contact that closes or opens more slowly than sqrt(8 A d) is stopped, since its hop would
///   be lost in d. It then rests, until its gap leaves (-d, d).
template <class S, class Options>
class Contacts {
  using T = typename S::Value;
  using U = typename Options::Value;
  using Solver = ContactSolver<S>;
  using Row = typename Solver::Row;

 public:
  /// `has_velocities` says whether the stepper forms velocities inside a step.
  Contacts(const Options& options, const S& state, bool has_velocities)
      : options_(options),
        has_velocities_(has_velocities),
        geometry_(options.walls),
        here_(state),
        before_(state),
        solver_(state.size()),
        supports_(state.size()) {
    const auto require_fraction = [](const char* name, const U& value) {
      if (!(value >= 0 && value <= 1)) refuse(name, " is ", value, ", but must be from 0 to 1.");
    };
    require_fraction("Collisions.restitution", options.restitution);
    for (const auto& wall : options.walls)
      require_fraction("Wall.restitution", wall.restitution.value_or(1));
    tolerance_ =
        options.resting_gap ? static_cast<T>(*options.resting_gap) : default_tolerance(state);
    require_positive("Collisions.resting_gap", tolerance_);
    check(state);
  }

  /// Adds to `a` the pushes that keep resting contacts from closing. Spheres that slide over each
  /// other part by themselves at v^2 / r, which needs the velocities.
  void support(const PropertiesFor<S>& bodies, const VectorsFor<S>& q, const VectorsFor<S>& v,
               VectorsFor<S>& a) {
    if (!rests()) return;
    supports_.resize(bodies.count);
    supports_.rows.clear();
    for (const Contact& contact : resting_) {
      const auto apart = geometry_.separation(contact, q, bodies);
      T parting = 0;
      if (has_velocities_) {
        const auto slip = Geometry<S>::relative(contact, v);
        const T opening = dot(slip, apart.normal);
        parting = (dot(slip, slip) - opening * opening) * apart.curvature;
      }
      supports_.rows.push_back({contact, apart.normal, parting});
    }
    supports_.solve(bodies, a);
  }

  /// Refuses massless bodies and overlaps.
  void check(const S& state) {
    for (Index i = 0; i < state.size(); ++i) {
      if (state.mass(i) == 0 && !state.pinned(i)) {
        refuse("mass of body ", i, " is 0, so it cannot collide. Give it a mass, or pin it.");
      }
    }
    geometry_.check(Access::properties(state));
    list_touching(state);
    for (const Contact& contact : near_) {
      const T overlap = -separation(contact, state).gap;
      if (overlap > 2 * tolerance(contact, state)) {
        refuse("body ", contact.a, " overlaps ", contact.wall ? "wall " : "body ", contact.b,
               " by ", overlap, ". Move them apart.");
      }
    }
  }

  void archive(Archive& ar) {
    ar.section("collisions");
    ar.same("rule for collisions",
            joined("restitution ", options_.restitution, " with ", geometry_.walls(), " walls"));
    ar.line("contacts");
    ar(tolerance_, creep_, unsettled_);
    ar.require(tolerance_ > 0, "its tolerance of contacts is not positive");
    ContactsIn<S> none;
    ContactsIn<S>& kept = unsettled_ && !ar.reading() ? none : resting_;
    ar.length_of(kept);
    for (auto& [wall, a, b] : kept) {
      ar(wall, a, b);
      ar.require(a >= 0 && a < ar.bodies && b >= 0 && b < (wall ? geometry_.walls() : ar.bodies),
                 "a contact names no body");
    }
    ar.require(std::is_sorted(kept.begin(), kept.end()), "its contacts are out of order");
    if (!ar.section("walls", geometry_.walls() > 0)) return;
    for (Index k = 0; k < geometry_.walls(); ++k) {
      const auto& wall = options_.walls[k];
      const auto text = [](const auto& vector) {
        std::string numbers;
        for (int axis = 0; axis < S::dimensions; ++axis) append(numbers, {" ", vector[axis]});
        return numbers;
      };
      ar.same(joined("wall ", k),
              joined("normal", text(wall.normal), " point", text(wall.point), " restitution ",
                     wall.restitution.value_or(options_.restitution)));
    }
  }

  void unsettle() { unsettled_ = true; }
  bool unsettled() const { return unsettled_; }

  /// Whether impacts keep coming while the time stands still.
  bool stalls(const Time<T>& now) {
    const bool moved =
        abs(Time<T>(now - std::exchange(last_time_, now))) > 16 * time_slack(now, now);
    repeats_ = moved || repeats_ > most_repeats ? 0 : repeats_ + 1;
    return repeats_ > most_repeats;
  }

  /// Applies the impulses that are due. `accelerate(a)` gives the accelerations at `state`.
  /// If they overflow or never end, it leaves the state alone and says so.
  template <class Accelerate>
  Status settle(S& state, int direction, Accelerate accelerate) {
    const auto elastic = [&](const auto& wall) { return wall.restitution.value_or(1) == 1; };
    if (direction < 0 &&
        !(options_.restitution == 1 && std::ranges::all_of(options_.walls, elastic))) {
      refuse("collisions that lose energy cannot run backwards.");
    }
    resting_.clear();
    impacts_.clear();
    solver_.resize(state.size());
    list_touching(state);
    if (!near_.empty()) {
      accelerate(here_.a);
      before_ = here_;
      separate(state);
      const bool ended = collide(state, direction);
      if (!ended || !Access::positions(state).finite() || !Access::velocities(state).finite()) {
        before_.write(state);
        return ended ? Status::non_finite : Status::zeno;
      }
    }
    unsettled_ = false;
    return Status::finished;
  }

  const Geometry<S>& geometry() const { return geometry_; }
  bool rests() const { return !resting_.empty(); }

  /// Applies an impact in flight, unless it is so slow or so crowded that it needs `settle`.
  bool rebound(Flight<S>& flight, const typename Flight<S>::Hit& hit, const S& state) {
    const T length = tolerance(hit.extent);
    const T after = restitution(hit.contact) * hit.speed;
    if (hit.clearance <= length || !(after > sqrt(T(8 * flight.acceleration() * length))))
      return false;
    const T impulse =
        (hit.speed + after) / Solver::inverse_mass(hit.contact, Access::properties(state));
    if (!is_finite(impulse) || !flight.resolves(hit)) return false;
    flight.apply(hit, impulse);
    impacts_.clear();
    record(flight.time(), hit.contact, hit.speed, impulse, after);
    return true;
  }

  /// Calls the user's function for the impacts of the last `settle` or `rebound`, and counts them.
  /// It may edit `state`, so each impact finds its bodies anew, and is left out if one has gone.
  /// Its first exception is thrown once all have been reported.
  std::int64_t report_impacts(const S& state) {
    if (!options_.on_impact) return std::ssize(impacts_);
    ids_.clear();
    for (const Impact<U>& impact : impacts_)
      ids_.push_back({state.id(impact.a), impact.wall ? 0 : state.id(impact.b)});
    std::exception_ptr failure;
    for (std::size_t k = 0; k < impacts_.size(); ++k) {
      Impact<U> impact = impacts_[k];
      if (!find_body(state, ids_[k][0], impact.a)) continue;
      if (!impact.wall && !find_body(state, ids_[k][1], impact.b)) continue;
      try {
        options_.on_impact(impact);
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return std::ssize(impacts_);
  }

  /// Makes a watch for each contact that can begin or end between two snapshots. It fails if they
  /// should be closer together.
  bool watch(S& state, const Snapshot<S>& from, const Snapshot<S>& to,
             std::vector<RootWatch<T>>& watches) {
    from.write(state);
    if (!geometry_.list_near(from, to, Access::properties(state), tolerance_, near_)) return false;
    watched_.clear();
    watches.clear();
    for (const Contact& contact : near_) {
      const bool rests = std::binary_search(resting_.begin(), resting_.end(), contact);
      const T extent = geometry_.extent(contact, from.q, Access::properties(state));
      const T gap = geometry_.smooth_gap(contact, from.q, Access::properties(state));
      // A pair that has just parted must start clear of its mark, rounding and all.
      const T mark = rests ? max(tolerance(contact, state), T(abs(gap) * T(1.001)))
                           : min(T(0), T(gap - T(8 * epsilon<T>) * extent));
      watched_.push_back({contact, rests, mark});
      watches.push_back({.value = value(watched_.size() - 1, state),
                         .side = 1,
                         .wanted = -1,
                         .ends_only = rests,
                         .largest = extent});
      if (!has_velocities_ && rests && !contact.wall) refuse_sliding(contact, state, to);
    }
    return true;
  }

  /// The function of watch k, which falls through zero at an impact or at the end of a rest.
  T value(std::size_t k, const S& state) const {
    const auto& [contact, rests, mark] = watched_[k];
    const T gap =
        geometry_.smooth_gap(contact, Access::positions(state), Access::properties(state));
    return rests ? T(mark - abs(gap)) : T(gap - mark);
  }

 private:
  static constexpr int most_repeats = 10'000;
  /// A light body between a wall and a heavy one takes pi sqrt(M / m) elastic impacts to turn it
  /// back. This many, which take about 100 MB to report, serve a ratio of 4e11.
  static constexpr std::size_t most_impacts = 2'000'000;
  /// Below this restitution a thousand sweeps leave under 1e-4 of a speed, so what still closes
  /// after them is collapsing.
  static constexpr double nearly_elastic = 0.99;

  struct Watched {
    Contact contact;
    bool rests;
    T mark;
  };

  static bool find_body(const S& state, std::int64_t id, Index& index) {
    if (index < state.size() && state.id(index) == id) return true;
    const std::int64_t* const ids = Access::ids(state).data();
    index = std::lower_bound(ids, ids + state.size(), id) - ids;
    return index < state.size() && ids[index] == id;
  }

  auto separation(const Contact& contact, const S& state) const {
    return geometry_.separation(contact, Access::positions(state), Access::properties(state));
  }

  T tolerance(const T& extent) const { return max(tolerance_, T(T(256 * epsilon<T>) * extent)); }
  T tolerance(const Contact& contact, const S& state) const {
    return tolerance(
        geometry_.extent(contact, Access::positions(state), Access::properties(state)));
  }

  void record(const Time<T>& time, const Contact& contact, const T& speed, const T& impulse,
              const T& after) {
    impacts_.push_back({static_cast<Time<U>>(time), contact.a, contact.b, contact.wall,
                        static_cast<U>(speed), static_cast<U>(impulse),
                        static_cast<U>(T(impulse * (speed - after) / 2))});
  }

  T default_tolerance(const S& state) const {
    T radius = 0;
    T height = 0;
    for (Index i = 0; i < state.size(); ++i) {
      radius = max(radius, state.radius(i));
      for (Index wall = 0; wall < geometry_.walls(); ++wall)
        height = max(height, separation({true, i, wall}, state).gap);
    }
    return T(1e-9) * (radius > 0 ? radius : height > 0 ? height : T(1));
  }

  /// Sets `near_` to the contacts that touch.
  void list_touching(const S& state) {
    if (here_.q.size() != Access::positions(state).size()) here_ = Snapshot<S>(state);
    here_.read(state);
    here_.a.fill(0);
    geometry_.list_near(here_, here_, Access::properties(state), tolerance_, near_);
    std::erase_if(near_, [&](const Contact& c) {
      return separation(c, state).gap > tolerance(c, state) / 2;
    });
  }

  /// Takes back the overlap that sliding or many small impacts have built up.
  void separate(S& state) {
    bool deep = false;
    solver_.rows.clear();
    for (const Contact& contact : near_) {
      const auto apart = separation(contact, state);
      solver_.rows.push_back({contact, apart.normal, apart.gap});
      deep = deep || apart.gap < -tolerance(contact, state) / 2;
    }
    if (!deep) return;
    here_.q.fill(0);
    solver_.solve(Access::properties(state), here_.q);
    here_.q.for_each([&](Index e) { Access::positions(state)[e] += here_.q[e]; });
  }

  /// Sweeps over the contacts in their order, one impulse at a time, until none closes fast.
  /// What still closes then, as in an inelastic collapse, stops all at once. It returns false if
  /// elastic impacts never end, as for a body that is jammed between two walls.
  bool collide(S& state, int direction) {
    const auto& bodies = Access::properties(state);
    auto& v = Access::velocities(state);
    T length = 0;
    for (Row& row : solver_.rows) {
      row = {row.contact, scaled(T(direction), row.normal), 0};
      length = max(length, tolerance(row.contact, state));
    }
    creep_ = max(T(T(64 * epsilon<T>) * solver_.largest(v)),
                 sqrt(T(8 * solver_.largest(here_.a) * length)));

    bool closing = true;
    T least_restitution = 0;
    for (Index sweeps = 1000 + 10 * std::ssize(near_); closing; --sweeps) {
      if (sweeps <= 0 && least_restitution < T(nearly_elastic)) break;
      if (sweeps <= 0 && impacts_.size() > most_impacts) {
        if (least_restitution == 1) return false;
        break;
      }
      closing = false;
      least_restitution = 1;
      for (const Row& row : solver_.rows) {
        const T speed = -Solver::opening(row, v);
        if (speed <= creep_) continue;
        const T rebound = restitution(row.contact) * speed;
        const T after = rebound > creep_ ? rebound : T(0);
        const T impulse = (speed + after) / Solver::inverse_mass(row.contact, bodies);
        Solver::apply(row, impulse, bodies, v);
        record(state.time(), row.contact, speed, impulse, after);
        closing = true;
        least_restitution = min(least_restitution, restitution(row.contact));
      }
    }

    here_.v = v;
    solver_.solve(bodies, v);
    // A resting contact that still crept open would be lifted by its own push, and never settle.
    for (bool more = true; more;) {
      more = false;
      for (Row& row : solver_.rows) {
        if (!row.sticks && Solver::opening(row, v) <= creep_) more = row.sticks = true;
      }
      if (more) solver_.solve(bodies, v);
    }
    for (const Row& row : solver_.rows) {
      const T speed = -Solver::opening(row, here_.v);
      if (row.push > 0 && speed > creep_ / 8) record(state.time(), row.contact, speed, row.push, 0);
      if (row.sticks) resting_.push_back(row.contact);
    }
    return true;
  }

  T restitution(const Contact& contact) const {
    const U common = options_.restitution;
    return static_cast<T>(contact.wall ? options_.walls[contact.b].restitution.value_or(common)
                                       : common);
  }

  /// A stepper that forms no velocities inside a step cannot see spheres part as they slide.
  void refuse_sliding(const Contact& contact, const S& state, const Snapshot<S>& end) const {
    const auto slip = Geometry<S>::relative(contact, end.v);
    const T opening =
        dot(slip, geometry_.separation(contact, end.q, Access::properties(state)).normal);
    if (dot(slip, slip) - opening * opening >
        creep_ * creep_ + T(64 * epsilon<T>) * dot(slip, slip)) {
      refuse(
          "bodies ", contact.a, " and ", contact.b, " slide over each other at t = ", state.time(),
          ", which needs a stepper that accepts velocities. Use Adaptive, or at a fixed step Rk4.");
    }
  }

  Options options_;
  bool has_velocities_;
  Geometry<S> geometry_;
  T tolerance_ = 0;
  T creep_ = 0;  ///< the speed below which a contact last counted as resting
  ContactsIn<S> resting_, near_;
  std::vector<Watched> watched_;
  std::vector<Impact<U>> impacts_;
  LazyVector<std::array<std::int64_t, 2>, S::dimensions> ids_;  ///< of their bodies
  Snapshot<S> here_, before_;
  Solver solver_, supports_;
  bool unsettled_ = true;
  Time<T> last_time_ = 0;
  int repeats_ = 0;
};

}  // namespace impetus::detail
