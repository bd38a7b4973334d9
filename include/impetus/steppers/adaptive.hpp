#pragma once

#include <impetus/forces/force.hpp>
#include <impetus/steppers/gauss_legendre.hpp>
#include <impetus/steppers/runge_kutta.hpp>

namespace impetus {

/// The default stepper. It takes the adaptive method that is fastest for the force, the number of
/// bodies and the tolerance.
template <Scalar T = double>
struct Adaptive {
  IMPETUS_DETAIL_TOLERANCE_FIELDS(T);
  /// The one that serves every force.
  using Method = typename Dop853<T>::Method;
  static constexpr const char* name = "Adaptive";
};

namespace detail {

template <class Options>
inline constexpr bool is_adaptive = false;
template <class T>
inline constexpr bool is_adaptive<Adaptive<T>> = true;

template <class... Methods>
struct MethodList {};

/// The methods among which a stepper chooses at set-up, for a capacity of N bodies of scalar T.
template <class Options, class T, int N, ForceTraits Traits>
struct Choice {
  using Methods = MethodList<typename Options::Method>;
  static int choose(Index /*bodies*/, double /*tolerance*/) { return 0; }
};

/// Gauss-Legendre fills the lanes that a few bodies leave free. With more bodies it loses to Rkn12,
/// but beats Dop853 unless the tolerance is loose.
template <class U, class T, int N, ForceTraits Traits>
struct Choice<Adaptive<U>, T, N, Traits> {
  using Explicit = typename std::conditional_t<Traits.uses_velocity, Dop853<>, Rkn12<>>::Method;
  static constexpr bool wide = Traits.accepts_packs && lanes<T> >= 4;
  static constexpr int few = std::min(lanes<T>, 8) / 2;

  using Methods =
      std::conditional_t<!wide, MethodList<Explicit>,
                         std::conditional_t<N != Dynamic && N <= few, MethodList<GaussMethod>,
                                            MethodList<Explicit, GaussMethod>>>;

  static int choose(Index bodies, double tolerance) {
    if (!std::same_as<Methods, MethodList<Explicit, GaussMethod>>) return 0;
    return bodies <= few ||
                   (Traits.uses_velocity && tolerance < 1e-6 && bodies <= Traits.packs_pay_up_to)
               ? 1
               : 0;
  }
};

}  // namespace detail
}  // namespace impetus
