#pragma once

#include <impetus/forces/equations.hpp>
#include <impetus/numeric/dual.hpp>

// The terms of a force that move variables.
namespace impetus {
namespace detail {

/// Variables or their rates as an Eigen vector, whose entries are reached by checked indices.
template <class Vector>
class CheckedVariables : public Eigen::Map<Vector> {
  using Base = Eigen::Map<Vector>;

 public:
  using Base::Base;
  using Base::operator=;
  using Base::operator();

  IMPETUS_DETAIL_INLINE decltype(auto) operator[](Index k) const {
    require_variable("ode()", k, this->size());
    return this->data()[k];
  }
  IMPETUS_DETAIL_INLINE decltype(auto) operator[](Index k) {
    require_variable("ode()", k, this->size());
    return this->data()[k];
  }
  IMPETUS_DETAIL_INLINE decltype(auto) operator()(Index k) const { return (*this)[k]; }
  IMPETUS_DETAIL_INLINE decltype(auto) operator()(Index k) { return (*this)[k]; }
};

template <class S>
using VariablesIn = CheckedVariables<const Vec<S, Dynamic>>;
template <class S>
using RatesOut = CheckedVariables<Vec<S, Dynamic>>;

template <class F, class S>
concept OdeForm = std::invocable<const F&, const S&, const VariablesIn<S>&, RatesOut<S>&>;

template <class F, class S>
concept PackedOde = (!DeclaredScalar<F>) && FitsEigensHeap<Wide<S>> && OdeForm<F, Wide<S>>;

/// Room for the rates, in each scalar in which they are asked for.
template <class T>
class OwnRates {
 public:
  explicit OwnRates(Index count) : plain_(count), packed_(count), varied_(count) {}

  template <class S>
  S* of() {
    if constexpr (std::same_as<S, T>) {
      return plain_.data();
    } else if constexpr (std::same_as<S, Wide<T>>) {
      return packed_.data();
    } else {
      static_assert(std::same_as<S, JacobianDual<T>>);
      return varied_.data();
    }
  }

 private:
  Buffer<T> plain_;
  Buffer<Wide<T>> packed_;
  Buffer<JacobianDual<T>> varied_;
};

/// A view that refuses the index of a body which is not there.
template <class V>
struct CheckedView : V {
  auto position(Index i) const { return V::position(checked(i)); }
  auto velocity(Index i) const { return V::velocity(checked(i)); }
  auto separation(Index i, Index j) const { return V::separation(checked(i), checked(j)); }
  auto mass(Index i) const { return V::mass(checked(i)); }
  auto charge(Index i) const { return V::charge(checked(i)); }
  auto radius(Index i) const { return V::radius(checked(i)); }

 private:
  Index checked(Index i) const {
    require_body("rate()", i, this->size());
    return i;
  }
};

/// A term that does no work on the bodies.
struct MovesNoBody : ForceBase {
  template <class V>
  typename V::Value potential(const V& /*view*/) const {
    return 0;
  }
};

}  // namespace detail

/// The rate of one variable. `rate` makes it.
template <class F>
struct Rate : detail::MovesNoBody {
  Index variable;
  F function;

  static constexpr bool acts_across_box = false;
  template <class T, int Dim>
  static constexpr ForceTraits traits{.uses_velocity = true,
                                      .accepts_packs = !detail::DeclaredScalar<F>,
                                      .self_contained = detail::DeclaredSelfContained<F>,
                                      .moves_variables = true};

  template <class T, int Dim, int N>
  void prepare(const State<T, Dim, N>& state) const {
    detail::require_variable("rate()", variable, state.variable_count());
  }

  // If the compiler points here or into the function: it is called on SIMD packs and dual numbers.
  // Write sin(x) and not std::sin(x), and select(c, a, b) and not `if`; or use scalar().
  template <class V, class Out>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out) const {
    const auto found = function(detail::CheckedView<V>{view});
    static_assert(detail::Number<std::remove_const_t<decltype(found)>>,
                  "impetus: the function of rate() returns one number.");
    out.add_rate(variable, static_cast<typename V::Value>(found));
  }
};

/// Adds `function(s)` to the rate of a variable. `s` is a trial state, with `time()`,
/// `variable(k)`, `position(i)`, `velocity(i)` and all else that a `View` has.
template <class F>
Rate<F> rate(Index variable, F function) {
  return {{}, variable, std::move(function)};
}

template <class F>
struct Ode;

namespace detail {

/// The bare function, on arrays of this length.
template <class F, class S>
IMPETUS_DETAIL_INLINE void add_rates(const Ode<F>& ode, const S& t, const S* variables, S* rates,
                                     Index count) {
  const VariablesIn<S> y(variables, count);
  RatesOut<S> dy(rates, count);
  ode.function(t, y, dy);
}

template <class F, class V, class S>
IMPETUS_DETAIL_INLINE void add_rates(const Ode<F>& ode, const V& view, S* rates) {
  add_rates(ode, view.time(), ViewAccess::variables(view).template data<S>(), rates,
            view.variable_count());
}

/// What `accelerate` does, where there is no other term. `evaluate` finds it by its argument.
template <class F, class V>
IMPETUS_DETAIL_INLINE void move_variables_alone(const Ode<F>& ode, const V& view) {
  if (auto* const rates = ViewAccess::rates(view)) add_rates(ode, view, rates);
}

}  // namespace detail

/// The rates of all variables, from one function. `ode` makes it.
template <class F>
struct Ode : detail::MovesNoBody {
  F function;

  // If the compiler points here or into the function: see `Rate`.
  template <class T, int Dim>
  static constexpr ForceTraits traits{.accepts_packs = detail::PackedOde<F, T>,
                                      .self_contained = detail::DeclaredSelfContained<F>,
                                      .moves_variables = true};

  template <class T, int Dim, int N>
  auto prepare(const State<T, Dim, N>& state) const {
    static_assert(detail::OdeForm<F, T>,
                  "impetus: ode() takes a function of (const auto& t, const auto& y, auto& dy).");
    return detail::OwnRates<T>(state.variable_count());
  }

  /// The function has rates of its own, so that even `dy[k] = x` spoils no other term's.
  template <class V, class Out, class T>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& /*out*/,
                                        detail::OwnRates<T>& scratch) const {
    using S = typename V::Value;
    S* const rates = detail::ViewAccess::rates(view);
    S* const own = scratch.template of<S>();
    if (rates == nullptr) return;
    for (Index k = 0; k < view.variable_count(); ++k) own[k] = -0.0;
    detail::add_rates(*this, view, own);
    for (Index k = 0; k < view.variable_count(); ++k) rates[k] += own[k];
  }
};

/// A system y' = f(t, y) of the state's variables. `function(t, y, dy)` adds to `dy`, which starts
/// at zero. Both are Eigen vectors.
template <class F>
Ode<F> ode(F function) {
  return {{}, std::move(function)};
}

}  // namespace impetus
