#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <impetus/io/checkpoint_file.hpp>
#include <impetus/simulation/any_simulation.hpp>

// docs/checkpoints.md describes the format.
namespace impetus {
namespace detail {

/// What a checkpoint needs of the types of a simulation's force and stepper.
template <class S, class... Rest>
auto typed_parts(const Simulation<S, Rest...>& sim) {
  struct Parts {
    const Simulation<S, Rest...>& sim;
    std::string stepper() const { return stepper_text<typename S::Value>(sim.stepper()); }
    auto accelerations(const S& state) const { return fingerprint(state, sim.force()); }
    void archive(Archive& ar) const {
      Access::binding(sim).template archive<true>(*Access::trajectory(sim).engine, ar);
    }
  };
  return Parts{sim};
}

template <class T, int Dim, int N>
auto typed_parts(const AnySimulation<T, Dim, N>& sim) {
  struct Parts {
    const AnySimulation<T, Dim, N>& sim;
    auto& force() const { return *Access::trajectory(sim).force; }
    std::string stepper() const { return Access::typed(sim).stepper_text(force()); }
    auto accelerations(const State<T, Dim, N>& state) const {
      return Access::typed(sim).fingerprint(force(), state);
    }
    void archive(Archive& ar) const {
      Access::typed(sim).archive(force(), *Access::trajectory(sim).engine, ar);
    }
  };
  return Parts{sim};
}

template <class S>
void archive_set_up(Archive& ar, const std::string& stepper) {
  using T = typename S::Value;
  ar.section("set-up");
  ar.same("scalar's precision",
          joined(Limits<T>::digits, Limits<T>::radix == 2 ? " bits" : " digits"));
  ar.same("number of dimensions", joined(S::dimensions));
  ar.same("stepper", stepper);
}

template <class T, int Dim>
void archive_body(Archive& ar, std::int64_t& id, Body<T, Dim>& body) {
  auto position = body.position.template as<T, Dim>();
  auto velocity = body.velocity.template as<T, Dim>();
  ar.line("body");
  ar(id, body.mass, body.charge, body.radius, body.pinned);
  for (auto* vector : {&position, &velocity}) {
    for (T& value : *vector) ar(value);
  }
  body.position = position;
  body.velocity = velocity;
}

template <class S>
void archive_variables(Archive& ar, S& state) {
  auto& variables = Access::variables(state);
  if (ar.section("variables", variables.size() > 0)) {
    ar.line("variables");
    ar.length_of(variables);
    for (Index k = 0; k < variables.size(); ++k) ar(variables[k]);
  }
  ar.variables = variables.size();
}

template <class S>
void archive_species(Archive& ar, S& state) {
  bool any_set = false;
  for (Index i = 0; i < state.size(); ++i) any_set = any_set || state.species(i) != 0;
  if (!ar.section("species", any_set)) return;
  ar.line("species");
  for (Index i = 0; i < state.size(); ++i) {
    int species = state.species(i);
    ar(species);
    if (ar.reading()) state.set_species(i, species);
  }
}

template <class S>
void write_state(Archive& ar, S& state) {
  ar.section("state");
  ar.line("state");
  ar.bodies = state.size();
  ar(Access::time(state), Access::next_id(state), ar.bodies);
  ar.line("box");
  for (auto length : state.box()) ar(length);
  for (Index i = 0; i < state.size(); ++i) {
    auto body = state.body(i);
    archive_body(ar, Access::ids(state)[i], body);
  }
  archive_species(ar, state);
  archive_variables(ar, state);
}

template <class S>
S read_state(Archive& ar) {
  S state;
  std::int64_t next_id = 0;
  ar.section("state");
  ar.line("state");
  ar(Access::time(state), next_id);
  ar.count(ar.bodies, "bodies");
  typename S::Vector box;
  ar.line("box");
  for (auto& length : box) ar(length);
  state.set_box(box);
  for (Index i = 0; i < ar.bodies; ++i) {
    Body<typename S::Value, S::dimensions> body;
    std::int64_t id = 0;
    archive_body(ar, id, body);
    ar.require(id >= Access::next_id(state) && id < next_id, "its bodies' ids are out of order");
    Access::next_id(state) = id;
    state.add(body);
  }
  ar.require(next_id >= 0 && next_id < std::int64_t{1} << 62, "its next id is out of range");
  Access::next_id(state) = next_id;
  archive_species(ar, state);
  archive_variables(ar, state);
  return state;
}

template <class T>
void archive_force(Archive& ar, std::vector<T>& accelerations) {
  ar.section("force");
  ar.line("accelerations");
  for (T& number : accelerations) ar(number);
}

inline void archive_direction(Archive& ar, int& direction) {
  if (!ar.section("last-call")) return;
  ar.line("direction");
  ar(direction);
  ar.require(direction >= -1 && direction <= 1, "its direction is no sign");
}

/// Another build may round differently. It may differ by as much as a slight shift of the bodies
/// would.
template <class S, class Parts>
bool same_force(S state, const Parts& parts, const std::vector<typename S::Value>& saved) {
  using T = typename S::Value;
  const auto found = parts.accelerations(state);
  if (found == saved) return true;
  const T slight = impetus::pow(T(epsilon<T>), T(0.7));
  for (Index i = 0; i < state.size(); ++i)
    state.set_position(i, state.position(i) * T(1 + slight * T(i * i % 7 - 3)));
  for (Index k = 0; k < state.variable_count(); ++k)
    state.set_variable(k, state.variable(k) * T(1 + slight * T(k * k % 7 - 3)));
  const auto shifted = parts.accelerations(state);
  const auto agree = [&](Index first, Index last) {
    T allowed = 0;
    T off = 0;
    for (Index k = first; k < last; ++k) {
      allowed = max(allowed, T(abs(T(shifted[k] - found[k])) + slight * abs(found[k])));
      off = max(off, abs(T(saved[k] - found[k])));
    }
    return off <= allowed;
  };
  const Index rates = state.size() * S::dimensions;
  return agree(0, rates) && agree(rates, std::ssize(found));
}

/// At the end of the last step, whatever sample an observer is being shown.
template <class Sim>
void save_last_step(const std::filesystem::path& path, const Sim& sim) {
  const auto& trajectory = Access::trajectory(sim);
  const auto parts = typed_parts(sim);
  auto state = trajectory.state;
  trajectory.write(trajectory.time(), state);
  ArchiveWriter ar;
  ar.during_run = trajectory.phase != Phase::idle;
  archive_set_up<StateOf<Sim>>(ar, parts.stepper());
  write_state(ar, state);
  auto accelerations = parts.accelerations(state);
  archive_force(ar, accelerations);
  int direction = trajectory.direction;
  archive_direction(ar, direction);
  trajectory.for_extensions([&](auto& each) { each.archive(ar); });
  parts.archive(ar);
  write_sections(path, ar.text);
}

template <class Sim>
void restore(Sim& sim, ArchiveReader ar) try {
  using S = StateOf<Sim>;
  auto& trajectory = Access::trajectory(sim);
  const auto parts = typed_parts(sim);
  const auto read_extensions = [&] {
    trajectory.for_extensions([&](auto& each) { each.archive(ar); });
  };
  archive_set_up<S>(ar, parts.stepper());
  const S state = read_state<S>(ar);
  std::vector<typename S::Value> saved(state.size() * S::dimensions + state.variable_count());
  archive_force(ar, saved);
  trajectory.direction = 0;
  archive_direction(ar, trajectory.direction);
  trajectory.template attach<Breakpoints<S>>();
  read_extensions();
  // Every engine has the first. The second serves only a force that may still read inputs.
  for (const char* name : {"method", "inputs"}) ar.section(name);
  ar.refuse_unclaimed_set_up();

  trajectory.set_state(state);
  if (trajectory.force->joints) {
    // The set-up may have moved it by a last place.
    trajectory.state = state;
    trajectory.restart();
  }
  if (!same_force(state, parts, saved)) {
    ar.fail(
        "it was saved with another force. Build the simulation with the same forces, and with "
        "the parameters and inputs that they had then.");
  }
  parts.archive(ar);
  read_extensions();
  ar.refuse_unclaimed();
  trajectory.pause();
} catch (const std::invalid_argument& refusal) {
  ar.fail(std::string_view(refusal.what()).substr(message().size()));
}

template <class Sim, class C>
class Checkpoints {
 public:
  Checkpoints(const Sim& sim, std::filesystem::path path, const C& interval)
      : sim_(sim), path_(std::move(path)), interval_(interval) {}

  struct Watch {
    const Checkpoints& owner;
    C spacing;
    C due;

    std::optional<C> next() const { return due; }

    template <class Step>
    void observe(const Step& step) {
      if (!step.reaches(due)) return;
      const auto& trajectory = Access::trajectory(owner.sim_);
      if (!step.ends_at_event()) {
        save_last_step(owner.path_, owner.sim_);
      } else if (trajectory.detour != nullptr &&
                 abs(C(trajectory.engine->time() - due)) >= abs(spacing)) {
        // One step of a gas may hold the whole run. A copy starts afresh from within it.
        step.state_at(step.end());
        save_last_step(owner.path_, Sim(owner.sim_));
      } else {
        return;
      }
      due = multiple_after(step.end(), spacing);
    }
  };

  Watch watch(const C& begin, const C& end) const {
    const C spacing = end < begin ? C(-interval_) : interval_;
    return {*this, spacing, multiple_after(begin, spacing)};
  }

  /// The times depend on nothing but the clock, and so not on how a run is split into calls.
  static C multiple_after(const C& t, const C& spacing) {
    const C count = floor(C(t / spacing));
    const C next = (count + 1) * spacing;
    return (next - t) / spacing > 0
               ? ((count * spacing - t) / spacing > 0 ? C(count * spacing) : next)
               : C((count + 2) * spacing);
  }

 private:
  const Sim& sim_;
  std::filesystem::path path_;
  C interval_;
};

}  // namespace detail

/// Saves all that a `Simulation` or an `AnySimulation` needs to go on with the same bits. The file
/// is replaced atomically. Throws `std::system_error` if it cannot be written, and then leaves the
/// old one.
template <detail::AnyKindOfSimulation Sim>
void save_checkpoint(const std::filesystem::path& path, const Sim& sim) {
  if (detail::Access::trajectory(sim).phase != detail::Phase::idle) {
    detail::misuse(
        "save_checkpoint",
        " is not possible during a run. Pass the observer checkpoint_every(interval, path, sim).");
  }
  detail::save_last_step(path, sim);
}

/// Loads a checkpoint into a simulation with the same forces, stepper, events and collisions.
/// Throws `CheckpointError`, or `std::system_error` if the file cannot be read, and then changes
/// nothing.
template <detail::AnyKindOfSimulation Sim>
void load_checkpoint(const std::filesystem::path& path, Sim& sim) {
  if (detail::Access::trajectory(sim).phase != detail::Phase::idle)
    detail::misuse("load_checkpoint", " is not possible during a run.");
  const std::string name = detail::name_of(path);
  const std::string sections = detail::read_sections(path);
  const detail::ArchiveReader reader(sections, name);
  // A copy tries the file first. It does not take the original's place, so that references to the
  // force stay good.
  Sim trial = sim;
  detail::restore(trial, reader);
  detail::restore(sim, reader);
}

/// An observer that saves a checkpoint after the first step that reaches each multiple of
/// `interval` in simulated time.
template <detail::AnyKindOfSimulation Sim>
auto checkpoint_every(const detail::TimeOf<Sim>& interval, std::filesystem::path path,
                      const Sim& sim) {
  detail::require_positive("checkpoint_every()'s interval", interval);
  return detail::Checkpoints(sim, std::move(path), interval);
}

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
