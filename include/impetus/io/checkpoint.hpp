#pragma once

#include <impetus/io/archive.hpp>
#include <impetus/io/file.hpp>
#include <impetus/simulation/simulation.hpp>

// docs/checkpoints.md describes the format.
namespace impetus {
namespace detail {

inline constexpr std::string_view checkpoint_mark = "impetus checkpoint";
inline constexpr int checkpoint_version = 1;

template <class T, class Options>
std::string describe_stepper(const Options& options) {
  std::string text;
  if constexpr (requires { Options::name; }) {
    text = Options::name;
  } else {
    text = "order-" + exact_text(int{Options::Method::order});
  }
  const auto settings = settings_of<T>(options);
  const auto add = [&](const char* name, const auto& value) {
    if (value > 0 && is_finite(value)) text += std::string(" ") + name + " " + exact_text(value);
  };
  add("step", settings.step);
  add("tolerance", settings.tolerance);
  add("position_tolerance", settings.position_tolerance);
  add("velocity_tolerance", settings.velocity_tolerance);
  add("min_step", settings.min_step);
  add("max_step", settings.max_step);
  return text;
}

template <class S, class Options, class Ar>
void archive_set_up(Ar& ar, const Options& stepper) {
  using T = typename S::Value;
  ar.same("scalar", exact_text(Limits<T>::digits) + (Limits<T>::radix == 2 ? " bits" : " digits"),
          "scalar's precision");
  ar.same("dimensions", exact_text(S::dimensions), "number of dimensions");
  ar.same("stepper", describe_stepper<T>(stepper), "stepper");
}

template <class T, int Dim, class Ar>
void archive_body(Ar& ar, std::int64_t& id, Body<T, Dim>& body) {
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

/// The accelerations at a state, by which a loaded force is recognized.
template <class S, class F>
std::vector<typename S::Value> fingerprint(const S& state, const F& force) {
  Evaluator evaluate(state, force);
  const auto a = evaluate(state);
  std::vector<typename S::Value> numbers;
  for (Index i = 0; i < state.size(); ++i) {
    for (int axis = 0; axis < S::dimensions; ++axis)
      numbers.push_back(is_finite(a(i, axis)) ? a(i, axis) : 0);
  }
  return numbers;
}

/// Another build may round differently. It may differ by as much as a slight shift of the bodies
/// would.
template <class S, class F>
bool same_force(S state, const F& force, const std::vector<typename S::Value>& saved) {
  using T = typename S::Value;
  const auto found = fingerprint(state, force);
  if (found == saved) return true;
  const T slight = impetus::pow(T(epsilon<T>), 0.7);
  for (Index i = 0; i < state.size(); ++i)
    state.set_position(i, state.position(i) * T(1 + slight * T(i * i % 7 - 3)));
  const auto shifted = fingerprint(state, force);
  T allowed = 0;
  T off = 0;
  for (std::size_t k = 0; k < found.size(); ++k) {
    allowed = max(allowed, T(abs(T(shifted[k] - found[k])) + slight * abs(found[k])));
    off = max(off, abs(T(saved[k] - found[k])));
  }
  return off <= allowed;
}

template <class Sim, class Ar>
void archive_events(Ar& ar, Sim& sim) {
  auto& events = Access::events(sim);
  const bool any = events && !events->empty();
  ar.same("events", any ? json_list(events->ids(), exact_text<Index>) : "[]", "list of events");
  if (any || std::remove_cvref_t<decltype(Access::motion(sim).contacts)>::any) events->archive(ar);
}

/// At the end of the last step, whatever sample an observer is being shown.
template <class S, class... Rest>
std::string checkpoint_text(Simulation<S, Rest...> sim) {
  auto& motion = Access::motion(sim);
  S& state = motion.state;
  motion.integrator.read(state);
  ArchiveWriter ar;
  ar.line(checkpoint_mark);
  ar.number(checkpoint_version);
  archive_set_up<S>(ar, sim.stepper());
  ar.line("state");
  ar.bodies = state.size();
  ar(Access::time(state), Access::next_id(state), ar.bodies);
  ar.line("box");
  for (const auto& length : state.box()) ar.number(length);
  for (Index i = 0; i < state.size(); ++i) {
    auto body = state.body(i);
    archive_body(ar, Access::ids(state)[i], body);
  }
  motion.contacts.archive(ar);
  ar.line("force");
  for (const auto& number : fingerprint(state, sim.force())) ar.number(number);
  Access::breakpoints(sim).archive(ar);
  archive_events(ar, sim);
  ar.line("method");
  ar.number(motion.integrator.order());
  motion.integrator.archive(ar);
  ar.text += '\n';
  return ar.text + "checksum " + exact_text(checksum(ar.text)) + "\n";
}

template <class S>
S read_state(ArchiveReader& ar) {
  S state;
  std::int64_t next_id = 0;
  ar.line("state");
  ar(Access::time(state), next_id);
  ar.bodies = ar.count("bodies");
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
  return state;
}

template <class S, class... Rest>
void restore(Simulation<S, Rest...>& sim, ArchiveReader ar) try {
  auto& motion = Access::motion(sim);
  archive_set_up<S>(ar, sim.stepper());
  const S state = read_state<S>(ar);
  // The contacts judge the new state by their saved tolerance, and it unsettles them.
  ArchiveReader again = ar;
  motion.contacts.archive(again);
  motion.set_state(state);
  motion.contacts.archive(ar);

  ar.line("force");
  std::vector<typename S::Value> saved(state.size() * S::dimensions);
  for (auto& number : saved) ar(number);
  if (!same_force(state, sim.force(), saved)) {
    ar.fail(
        "it was saved with another force. Build the simulation with the same forces, and with "
        "the parameters that they had then.");
  }
  Access::breakpoints(sim).archive(ar);
  archive_events(ar, sim);
  ar.line("method");
  int order = 0;
  ar(order);
  // Adaptive may choose another method in another build. It then starts afresh from the state.
  if (order == motion.integrator.order()) motion.integrator.archive(ar);
} catch (const std::invalid_argument& refusal) {
  ar.fail(std::string_view(refusal.what()).substr(message().size()));
}

/// Returns a reader of what follows the first line, once that and the checksum are good.
inline ArchiveReader open_checkpoint(const std::filesystem::path& path, std::string& text) {
  File file(path, "rb");
  file.read(text, checkpoint_mark.size());
  const ArchiveReader whole("", path.string());
  if (text != checkpoint_mark) {
    whole.fail(checkpoint_mark.starts_with(text) ? "it is truncated."
                                                 : "it is not a checkpoint of impetus.");
  }
  while (file.read(text, 1 << 16)) {
  }
  const std::size_t last = text.rfind("\nchecksum ");
  if (last == std::string::npos || !text.ends_with('\n')) whole.fail("it is truncated.");
  ArchiveReader end(std::string_view(text).substr(last), path.string());
  std::uint32_t saved = 0;
  end.line("checksum");
  end(saved);
  whole.require(saved == checksum(std::string_view(text).substr(0, last + 1)),
                "its checksum does not match");

  ArchiveReader ar(
      std::string_view(text).substr(checkpoint_mark.size(), last - checkpoint_mark.size()),
      path.string());
  int version = 0;
  ar(version);
  if (version != checkpoint_version) {
    ar.fail("its format is version ", version, ", but this release of impetus reads up to ",
            checkpoint_version, ".");
  }
  return ar;
}

template <class Sim, class C>
class Checkpoints {
 public:
  Checkpoints(const Sim& sim, std::filesystem::path path, const C& interval)
      : sim_(sim), path_(std::move(path)), interval_(interval) {}

  struct Watch {
    const Checkpoints& owner;
    C due;
    C spacing;

    std::optional<C> next() const { return due; }
    template <class Step>
    void observe(const Step& step) {
      if (!step.reaches(due) || step.ends_at_event()) return;
      replace_file(owner.path_, checkpoint_text(owner.sim_));
      due = step.end() + spacing;
    }
  };

  Watch watch(const C& begin, const C& end) const {
    const C spacing = end < begin ? C(-interval_) : interval_;
    return {*this, begin + spacing, spacing};
  }

 private:
  const Sim& sim_;
  std::filesystem::path path_;
  C interval_;
};

}  // namespace detail

/// Saves all that the simulation needs to go on with the same bits. The file is replaced
/// atomically. Throws `std::system_error` if it cannot be written, and then leaves the old one.
template <class S, class... Rest>
void save_checkpoint(const std::filesystem::path& path, const Simulation<S, Rest...>& sim) {
  if (detail::Access::motion(sim).phase != detail::Phase::idle) {
    throw std::logic_error(
        detail::message("save_checkpoint is not possible during a run. Pass the observer "
                        "checkpoint_every(interval, path, sim)."));
  }
  detail::replace_file(path, detail::checkpoint_text(sim));
}

/// Loads a checkpoint into a simulation with the same forces, stepper, events and collisions.
/// Throws `CheckpointError`, or `std::system_error` if the file cannot be read, and then changes
/// nothing.
template <class S, class... Rest>
void load_checkpoint(const std::filesystem::path& path, Simulation<S, Rest...>& sim) {
  if (detail::Access::motion(sim).phase != detail::Phase::idle) {
    throw std::logic_error(detail::message("load_checkpoint is not possible during a run."));
  }
  std::string text;
  const detail::ArchiveReader reader = detail::open_checkpoint(path, text);
  // A simulation cannot be assigned, since its lambdas cannot. So a copy tries the file first.
  auto trial = sim;
  detail::restore(trial, reader);
  detail::restore(sim, reader);
}

/// An observer that saves a checkpoint after the first step that passes each `interval` of
/// simulated time.
template <class S, class... Rest>
auto checkpoint_every(const Time<typename S::Value>& interval, std::filesystem::path path,
                      const Simulation<S, Rest...>& sim) {
  detail::require_positive("checkpoint_every()'s interval", interval);
  return detail::Checkpoints(sim, std::move(path), interval);
}

}  // namespace impetus
