#pragma once

#include <impetus/analysis/pair_tangents.hpp>
#include <impetus/numeric/dual.hpp>
#include <impetus/simulation/simulation.hpp>
#include <impetus/state/convert.hpp>

namespace impetus {

/// A state and its derivatives. The coordinates of a state are all positions, body by body, then
/// all velocities, and then its variables. Each matrix has a row for each coordinate of `state`.
template <class S>
struct Sensitivities {
  using Matrix = Eigen::Matrix<typename S::Value, Dynamic, Dynamic>;

  S state;
  /// A column for each coordinate; zero for a pinned body's velocity. For a simulation from a
  /// factory it has none: make those that you want parameters.
  Matrix to_start;
  Matrix to_parameters;  ///< a column for each parameter
  /// Those of the state's time, which are zero unless an event has stopped the run. The matrices
  /// then follow the stop as it moves.
  Eigen::Matrix<typename S::Value, 1, Dynamic> time_to_parameters = {};
  Report report = {};  ///< of the whole run

  // `auto [state, to_start, to_parameters] = found` binds these three alone.
  template <std::size_t Part>
  auto& get() & {
    return std::get<Part>(std::tie(state, to_start, to_parameters));
  }
  template <std::size_t Part>
  auto& get() const& {
    return std::get<Part>(std::tie(state, to_start, to_parameters));
  }
  template <std::size_t Part>
  auto&& get() && {
    return std::move(get<Part>());
  }
};

namespace detail {

/// How many derivatives one run carries. More would gain little, and take long to compile.
inline constexpr int columns_together = 4;

template <class S>
Index coordinate_count(const S& state) {
  return 2 * state.size() * S::dimensions + state.variable_count();
}

template <class S>
auto& coordinate(S& state, Index k) {
  const Index half = state.size() * S::dimensions;
  if (k >= 2 * half) return Access::variables(state)[k - 2 * half];
  auto& field = k < half ? Access::positions(state) : Access::velocities(state);
  return field(k % half / S::dimensions, static_cast<int>(k % S::dimensions));
}

/// The change of a variable that its derivatives are taken for. It is about its own size, so that
/// the tolerance means the same in any units.
template <class T>
T unit_of(const T& size) {
  return std::isnormal(size) ? std::ldexp(T(1), std::ilogb(size)) : 1;
}

/// That of each coordinate. All positions share one, and so do all velocities.
template <class T, int Dim, int N>
Vec<T, Dynamic> units_of(const State<T, Dim, N>& state) {
  const Index half = Dim * state.size();
  std::array<T, 2> sizes{};
  for (Index k = 0; k < 2 * half; ++k)
    sizes[k / half] = std::max(sizes[k / half], std::abs(coordinate(state, k)));
  Vec<T, Dynamic> units(coordinate_count(state));
  for (Index k = 0; k < units.size(); ++k)
    units[k] = unit_of(k < 2 * half ? sizes[k / half] : coordinate(state, k));
  return units;
}

/// Puts the derivatives of a state, which are for changes of `units` from column `first` on, into a
/// matrix.
template <class S, class Matrix, class Units>
void read_columns(const S& state, Index first, const Units& units, Matrix& to) {
  for (Index k = first; k < std::min<Index>(first + columns_together, to.cols()); ++k) {
    for (Index row = 0; row < to.rows(); ++row)
      to(row, k) = coordinate(state, row).derivatives[k - first] / units[k];
  }
}

/// The simulation that a factory has returned, by itself or behind a pointer.
template <class Made>
auto& simulation_in(Made& made) {
  if constexpr (AnyKindOfSimulation<Made>) {
    return made;
  } else {
    static_assert(
        requires { requires AnyKindOfSimulation<std::decay_t<decltype(*made)>>; },
        "impetus: this form of sensitivities() takes a factory that returns a "
        "Simulation, or a pointer that owns one.");
    return *made;
  }
}

/// `make(parameters)` gives a simulation from a vector of dual numbers.
template <class T, int Count, class Make>
auto sensitivities_at(const Make& make, const std::vector<Time<T>>& times,
                      const Vec<T, Count>& parameters) {
  using D = Dual<T, columns_together>;
  using Made = std::invoke_result_t<const Make&, const Vec<D, Count>&>;
  using Varied = StateOf<std::decay_t<decltype(simulation_in(std::declval<Made&>()))>>;
  static_assert(std::same_as<typename Varied::Value, D>,
                "impetus: the factory must make its state in the scalar that it is given, as in "
                "[]<class S>(S height) { State<S, 1> state; ... }");
  const Index count = parameters.size();
  if (times.empty()) refuse("sensitivities() needs a time.");
  Vec<T, Count> units = parameters;
  for (Index k = 0; k < count; ++k) {
    require_finite(joined("parameter ", k, " of sensitivities()").c_str(), parameters[k]);
    units[k] = unit_of(parameters[k]);
  }

  std::vector<Sensitivities<State<T, Varied::dimensions, Varied::capacity>>> found;
  for (Index first = 0; first == 0 || first < count; first += columns_together) {
    const Index last = std::min(first + columns_together, count);
    Vec<D, Count> varied(count);
    for (Index k = 0; k < count; ++k) varied[k] = parameters[k];
    for (Index k = first; k < last; ++k) varied[k].derivatives[k - first] = units[k];
    Made made = make(std::as_const(varied));
    auto& sim = simulation_in(made);

    const Time<T> way = times.back() < sim.state().time() ? -1 : 1;
    Time<T> before = sim.state().time();
    for (const Time<T>& time : times) {
      if (!(way * (time - before) >= 0)) {
        refuse("sensitivities() takes times in the order of the run, but ", time, " follows ",
               before, ".");
      }
      before = time;
    }

    std::size_t taken = 0;
    bool agrees = true;
    const auto take = [&](const Varied& state) {
      const Index rows = coordinate_count(state);
      if (first == 0) {
        found.push_back({cast<T>(state), {rows, 0}, {rows, count}});
        found.back().time_to_parameters.resize(count);
      }
      agrees = agrees && taken < found.size() && found[taken].to_parameters.rows() == rows;
      if (!agrees) return;
      auto& entry = found[taken++];
      read_columns(state, first, units, entry.to_parameters);
      for (Index k = first; k < last; ++k)
        entry.time_to_parameters[k] = state.varied_time().derivatives[k - first] / units[k];
    };
    const Report report =
        sim.advance_to(times.back(), at_times<Time<T>>({times.begin(), times.end() - 1}, take));
    take(sim.state());

    const Report& earlier = first == 0 ? report : found.front().report;
    if (!agrees || taken != found.size() || report.events != earlier.events ||
        report.mergers != earlier.mergers || report.stopped_by != earlier.stopped_by) {
      refuse(
          "the runs of sensitivities() meet different events, so they have no common "
          "derivatives. The factory must give the same simulation each time, and no event may "
          "lie within the tolerance of the end.");
    }
    for (auto& entry : found) {
      if (first == 0) entry.report = report;
      entry.report.tolerance = std::max(entry.report.tolerance, report.tolerance);
    }
  }
  return found;
}

/// The scalar of some parameters. Whole numbers count as `double`.
template <class... Parameters>
using ScalarOf =
    std::common_type_t<std::conditional_t<std::integral<Parameters>, double, Parameters>...>;

}  // namespace detail

/// Runs the simulation `factory(parameters...)`, and gives its state and the derivatives of that by
/// the parameters at each of `times`. If an event stops it, the list ends with that stop. The
/// factory is generic, as it is called on dual numbers, once for every four parameters.
template <class Factory, detail::Number... Parameters, class T = detail::ScalarOf<Parameters...>>
  requires std::floating_point<T>
auto sensitivities(const Factory& factory, const std::vector<Param<Time<T>>>& times,
                   const Parameters&... parameters) {
  constexpr int count = sizeof...(Parameters);
  using D = Dual<T, detail::columns_together>;
  static_assert(detail::factory_gets_packs_or_duals_so_name_its_scalar_as_in_Hooke_of_S<
                    Factory, decltype(D(parameters))...>,
                "impetus: sensitivities() takes a generic factory with an argument for each "
                "parameter, such as []<class S>(S k) { ...; return Simulation{...}; }");
  const auto make = [&](const Vec<D, count>& varied) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return factory(D(varied[K])...);
    }(std::make_integer_sequence<int, count>{});
  };
  const std::array<T, count> values{static_cast<T>(parameters)...};
  return detail::sensitivities_at<T, count>(make, times, Vec<T, count>(values.data()));
}

/// The same for a vector of parameters, which the factory gets as a vector of dual numbers.
template <class Factory, std::floating_point T, int Count>
auto sensitivities(const Factory& factory, const std::vector<Param<Time<T>>>& times,
                   const Vec<T, Count>& parameters) {
  return detail::sensitivities_at<T, Count>(factory, times, parameters);
}

/// Either of these at one time, or at the stop before it.
template <class Factory, detail::Number... Parameters, class T = detail::ScalarOf<Parameters...>>
  requires std::floating_point<T>
auto sensitivities(const Factory& factory, const Param<Time<T>>& end,
                   const Parameters&... parameters) {
  return std::move(sensitivities(factory, std::vector{end}, parameters...).back());
}
template <class Factory, std::floating_point T, int Count>
auto sensitivities(const Factory& factory, const Param<Time<T>>& end,
                   const Vec<T, Count>& parameters) {
  return std::move(sensitivities(factory, std::vector{end}, parameters).back());
}

/// Advances `start` to the time `end` under the force `factory(parameters...)`, with its
/// derivatives by the start and the parameters. The factory is generic, as it is called on dual
/// numbers.
template <std::floating_point T, int Dim, int N, Stepper Options, class Factory,
          detail::Number... Parameters>
Sensitivities<State<T, Dim, N>> sensitivities(const State<T, Dim, N>& start, const Factory& factory,
                                              const Options& stepper, const Param<Time<T>>& end,
                                              const Parameters&... parameters) {
  constexpr Index count = sizeof...(Parameters);
  using D = Dual<T, detail::columns_together>;
  static_assert(detail::factory_gets_packs_or_duals_so_name_its_scalar_as_in_Hooke_of_S<
                    Factory, decltype(D(parameters))...>,
                "impetus: sensitivities() takes a generic factory with an argument for each "
                "parameter, such as "
                "[]<class S>(S k) { return tether(0, {0}, Hooke<S>{.stiffness = k}); }");
  const Index half = Dim * start.size();
  const Index rows = detail::coordinate_count(start);
  const std::array<T, count> values{static_cast<T>(parameters)...};
  Vec<T, Dynamic> units = detail::units_of(start);
  units.conservativeResize(rows + count);
  std::ranges::transform(values, units.begin() + rows, detail::unit_of<T>);

  Eigen::Matrix<T, Dynamic, Dynamic> all(rows, units.size());
  double loosest = 0;
  for (Index first = 0;; first += detail::columns_together) {
    const Index last = std::min<Index>(first + detail::columns_together, units.size());
    auto state = cast<D>(start);
    std::array<D, count> varied;
    std::copy(values.begin(), values.end(), varied.begin());
    for (Index k = first; k < last; ++k) {
      if (k >= half && k < 2 * half && start.pinned((k - half) / Dim)) continue;
      (k < rows ? detail::coordinate(state, k) : varied.at(k - rows)).derivatives[k - first] =
          units[k];
    }
    Simulation sim{state, std::apply(factory, varied), stepper};
    Report report = sim.advance_to(end);
    loosest = report.tolerance = std::max(report.tolerance, loosest);
    detail::read_columns(sim.state(), first, units, all);
    if (last == units.size()) {
      return {cast<T>(sim.state()), all.leftCols(rows), all.rightCols(count),
              Eigen::Matrix<T, 1, Dynamic>::Zero(count), report};
    }
  }
}

/// The same for a force without parameters. If that is a sum over pairs and the steps adapt, its
/// Jacobian is formed once for all columns.
template <std::floating_point T, int Dim, int N, ForceLike F, Stepper Options>
Sensitivities<State<T, Dim, N>> sensitivities(const State<T, Dim, N>& start, const F& force,
                                              const Options& stepper, const Param<Time<T>>& end) {
  if constexpr (detail::HasTolerance<Options> && N != 1 && detail::lanes<T> > 1) {
    if constexpr (detail::is_pairwise<F, T, Dim>) {
      const auto settings = detail::settings_of<T>(stepper);
      if (settings.step == 0 && start.variable_count() == 0 && start.size() > 1) {
        Simulation sim{start, force, stepper};
        detail::PairTangents<T, Dim, N, F> tangents(start, force, settings.tolerance);
        const Report report =
            sim.advance_to(end, each_step([&](const auto& state) { tangents.follow(state); }));
        // Where it fails, dual numbers find a way or name the cause.
        if (auto found = tangents.matrix())
          return {sim.state(), *found, {found->rows(), 0}, {}, report};
      }
    }
  }
  return sensitivities(start, [&] { return force; }, stepper, end);
}

}  // namespace impetus

template <class S>
struct std::tuple_size<impetus::Sensitivities<S>> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Part, class S>
struct std::tuple_element<Part, impetus::Sensitivities<S>>
    : std::conditional<Part == 0, S, typename impetus::Sensitivities<S>::Matrix> {};
