#pragma once

#include <impetus/forces/sum.hpp>
#include <impetus/simulation/any_simulation.hpp>

namespace impetus {
namespace detail {

/// A node of Gauss's quadrature on [0, 1].
template <class T>
struct GaussNode {
  T place;
  T weight;
};

/// By Newton's method on the Legendre polynomial, so for any precision.
template <class T>
std::vector<GaussNode<T>> gauss_nodes(int count) {
  std::vector<GaussNode<T>> nodes;
  for (int k = 0; k < count; ++k) {
    T x = cos(T(pi<T>() * (4 * k + 3) / (4 * count + 2)));
    T slope = 1;
    for (int round = 0; round < 10; ++round) {
      T lower = 1;
      T value = x;
      for (int n = 2; n <= count; ++n)
        lower = std::exchange(value, T(((2 * n - 1) * x * value - (n - 1) * lower) / n));
      slope = count * (x * value - lower) / (x * x - 1);
      x -= value / slope;
    }
    nodes.push_back({(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return nodes;
}

/// The work of one term of a force that its own potential does not account for.
template <class S, class F>
struct Account {
  using T = typename S::Value;
  static constexpr bool conservative = traits_of<AsForce<F>, T, S::dimensions>.conservative;

  void open(const S& state, const F& force) {
    if constexpr (!conservative) {
      if constexpr (requires { force.non_conservative_terms(); }) {
        working.emplace(force.non_conservative_terms());
      } else {
        working.emplace(force);
      }
      evaluator.emplace(state, *working);
      potential = checked_energy(state, *working).potential;
    }
  }

  /// For bodies that move at the velocities `v`.
  void add_power(const S& state, const VectorsFor<S>& v, const T& duration) {
    if constexpr (!conservative) {
      const auto a = (*evaluator)(state);
      for (Index i = 0; i < state.size(); ++i) {
        for (int axis = 0; axis < S::dimensions; ++axis)
          add(duration * state.mass(i) * a(i, axis) * v(i, axis));
      }
    }
  }

  /// A term such as only(bodies, spring + drag) stores some of its work.
  void close(const S& state) {
    if constexpr (!conservative) {
      const T now = checked_energy(state, *working).potential;
      add(now - std::exchange(potential, now));
    }
  }

  void add(const T& amount) { work = add_with_carry(work, T(amount + carry), carry); }

  std::optional<F> working;
  std::optional<Evaluator<S, F, false>> evaluator;
  T potential = 0;
  T work = 0;
  T carry = 0;
};

template <class S, class F>
struct AccountsOf {
  using Type = std::tuple<Account<S, F>>;
};
template <class S, class... Terms>
struct AccountsOf<S, Sum<Terms...>> {
  using Type = std::tuple<Account<S, Terms>...>;
};

/// Stands for the stepper of an `AnySimulation`.
struct AnyStepper {};

template <class S, class F, class... Rest>
struct SimulationOf {
  using Type = Simulation<S, F, Rest...>;
  static const F& force(const Type& sim) { return sim.force(); }
};
template <class T, int Dim, int N, class F>
struct SimulationOf<State<T, Dim, N>, F, AnyStepper> {
  using Type = AnySimulation<T, Dim, N>;
  static F force(const Type& sim) {
    return Access::typed(sim).non_conservative_terms(*Access::trajectory(sim).force);
  }
};

}  // namespace detail

/// An observer that keeps the books of a simulation's energy. Pass it to every call that advances.
///
/// It integrates the power of each non-conservative term by Gauss's quadrature, on samples as
/// accurate as the steps. So each step costs several more.
template <class S, class F, class... Rest>
class Ledger {
  using T = typename S::Value;
  using C = Time<T>;
  using Accounts = typename detail::AccountsOf<S, F>::Type;
  using Watched = detail::SimulationOf<S, F, Rest...>;

 public:
  /// Opens the books at the present energy. The simulation must outlive the ledger's use.
  explicit Ledger(const typename Watched::Type& sim)
      : sim_(sim), first_(sim.energy().total()), last_(first_) {}

  /// The work of term I of the force: negative for a drag, and zero for a conservative term. A
  /// constraint does work as it moves, and a Lagrangian as it changes with time.
  template <int I>
  T work() const {
    static_assert(detail::is_sum<F> || !traits.chosen_at_run_time,
                  "impetus: a ledger has one account for all terms of an AnyForce or an "
                  "AnySimulation, which is work(). For one term, add a variable whose rate is its "
                  "power.");
    return std::get<I>(accounts_).work;
  }
  /// The work of all terms.
  T work() const {
    return std::apply([](const auto&... account) { return T((account.work + ...)); }, accounts_);
  }
  /// The energy that impacts, mergers and the actions of events took.
  const T& lost_in_impacts() const { return lost_; }
  /// The energy that changed while the ledger was not watching, as by `edit`.
  const T& added_between_calls() const { return added_; }
  /// The energy that the bath of `Langevin` or `Brownian` gave: negative where it took more.
  const T& heat() const { return heat_; }
  /// The change of energy that nothing above explains: the error of the integration.
  T imbalance() const { return (last_ - first_) - (work() + heat_ - lost_ + added_); }

  auto watch(const C& begin, const C& /*end*/) { return Watch{*this, begin}; }

 private:
  struct Watch {
    Ledger& ledger;
    C begin;
    bool started = false;

    std::optional<C> next() const { return begin; }
    template <class Step>
    void observe(const Step& step) {
      if (step.begin() != step.end()) return ledger.integrate(step);
      const T change = ledger.reopen(step.state_at(step.end()));
      if (std::exchange(started, true)) {
        ledger.lost_ -= change;
      } else {
        ledger.added_ += change;
      }
    }
  };

  template <class Visit>
  void for_accounts(Visit visit) {
    std::apply([&](auto&... account) { (visit(account), ...); }, accounts_);
  }

  /// Whether a constraint or a Lagrangian may do work.
  bool is_driven() const {
    const auto& bound = *detail::Access::trajectory(sim_).force;
    return bound.inertia || (bound.joints && bound.joints->may_do_work());
  }

  /// Returns the jump in energy.
  T reopen(const S& state) {
    if (&state != &sim_.state())
      detail::refuse("a ledger can watch only the simulation that it was made from.");
    if constexpr (detail::time_may_vary<T>) {
      const auto& path = detail::Access::trajectory(sim_);
      if ((is_driven() || !path.force->traits.conservative) &&
          (detail::is_shifted(state) || path.saltation.has_returned)) {
        detail::refuse(
            "a ledger cannot give the derivatives of work past a change whose time "
            "varies. Add a variable whose rate is that power.");
      }
    }
    const auto& force = Watched::force(sim_);
    detail::unroll<std::tuple_size_v<Accounts>>(
        [&](auto i) { std::get<i>(accounts_).open(state, term<i>(force)); });
    const T before = std::exchange(last_, sim_.energy().total());
    return last_ - before;
  }

  template <class Step>
  void integrate(const Step& step) {
    const bool driven = is_driven();
    heat_ += step.heat();
    if (step.order() == 0) {
      if constexpr (!traits.conservative) add_work_by_ends(step);
    } else if (driven || !traits.conservative) {
      const int count = step.order() / 2 + 2;
      if (std::ssize(nodes_) != count) nodes_ = detail::gauss_nodes<C>(count);
      for (C from = step.begin(), to = from; from != step.end(); from = to) {
        to = step.smooth_until(from);
        for (const auto& node : nodes_) {
          const S& state = step.state_at(from + node.place * (to - from));
          const T duration = static_cast<T>(node.weight * (to - from));
          for_accounts([&](auto& account) {
            account.add_power(state, detail::Access::velocities(state), duration);
          });
          if (driven) add_mechanism_work(duration);
        }
      }
    }
    const S& state = step.state_at(step.end());
    for_accounts([&](auto& account) { account.close(state); });
    last_ = sim_.energy().total();
  }

  /// A path without velocities has the mean of the forces at the ends of each step.
  template <class Step>
  void add_work_by_ends(const Step& step) {
    way_ = detail::Access::positions(step.state_at(step.begin()));
    const auto& last = detail::Access::positions(step.state_at(step.end()));
    way_.for_each([&](Index e) { way_[e] = last[e] - way_[e]; });
    for (const C& t : {step.begin(), step.end()}) {
      const S& state = step.state_at(t);
      for_accounts([&](auto& account) { account.add_power(state, way_, T(0.5)); });
    }
  }

  /// At the state that is being shown. An `AnySimulation` has one account for all terms.
  void add_mechanism_work([[maybe_unused]] const T& duration) {
    if constexpr (traits.constrains || traits.has_mass_matrix) {
      const auto& trajectory = detail::Access::trajectory(sim_);
      if (scratch_.size() != detail::Access::positions(trajectory.state).size())
        scratch_ = detail::Access::positions(trajectory.state);
      std::array<T, std::tuple_size_v<Accounts>> power{};
      detail::add_mechanism_power(trajectory, scratch_, power);
      std::size_t k = 0;
      for_accounts([&](auto& account) { account.add(duration * power[k++]); });
    }
  }

  static constexpr ForceTraits traits = detail::traits_of<detail::AsForce<F>, T, S::dimensions>;

  const typename Watched::Type& sim_;
  [[no_unique_address]] detail::UsedIf<traits.constrains || traits.has_mass_matrix,
                                       detail::VectorsFor<S>> scratch_{};
  [[no_unique_address]] detail::UsedIf<!traits.conservative, detail::VectorsFor<S>> way_{};
  Accounts accounts_;
  std::vector<detail::GaussNode<C>> nodes_;
  T first_;
  T last_;
  T lost_ = 0;
  T added_ = 0;
  T heat_ = 0;
};

template <class S, class F, class... Rest>
Ledger(const Simulation<S, F, Rest...>&) -> Ledger<S, F, Rest...>;
template <class T, int Dim, int N>
Ledger(const AnySimulation<T, Dim, N>&)
    -> Ledger<State<T, Dim, N>, AnyForce<T, Dim, N>, detail::AnyStepper>;

}  // namespace impetus
