#pragma once

#include <impetus/laws/law.hpp>
#include <impetus/laws/lost_bodies.hpp>

namespace impetus {

/// What the equatorial bulge of one body adds to `NewtonGravity`, as a pair law. The potential of a
/// pair with that body is G m_a m_b J2 R^2 (3 cos^2 theta - 1) / (2 r^3), with theta from its axis.
/// The axis stays fixed, and takes up the torque. In a `tether` it is the anchor that bulges.
template <Scalar T = double>
struct Oblateness {
  Param<T> G = 6.6743e-11;          ///< m^3 / (kg s^2)
  Param<T> j2 = detail::unset;      ///< J2
  Param<T> radius = detail::unset;  ///< R, the equatorial one to which J2 refers, m
  std::optional<Index> body = 0;    ///< the oblate one; empty while it is removed
  /// Of any length. It has three components also for a state that lies in the x-y plane.
  Components<Param<T>, 3> axis = {0, 0, 1};
  detail::LostBody lost = {};

  using SelfContained = Oblateness;
  static constexpr Coupling coupling = Coupling::mass;

  IMPETUS_HD T strength() const { return G * j2; }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const Pair<S, Dim>& p) const {
    const Vec<S, Dim> pole = unit_axis<S, Dim>();
    const S cosine = detail::dot(p.direction, pole);
    const S size = S(1.5) * falloff(p) * p.inv_r;
    return detail::make_vec<S, Dim>([&](int k) {
      return S(size *
               ((5 * cosine * cosine - 1) * p.direction.data()[k] - 2 * cosine * pole.data()[k]));
    });
  }

  template <class S, int Dim>
  IMPETUS_HD S potential(const Pair<S, Dim>& p) const {
    const S cosine = detail::dot(p.direction, unit_axis<S, Dim>());
    return falloff(p) * (3 * cosine * cosine - 1) / 2;
  }

  void check(int dimensions) const {
    detail::require_non_negative("Oblateness.G", G);
    detail::require_finite("Oblateness.j2", j2);
    detail::require_positive("Oblateness.radius", radius);
    detail::require_positive("the length of Oblateness.axis", length_of_axis());
    if (dimensions < 3 && any(axis[2] != T(0) && (axis[0] != T(0) || axis[1] != T(0)))) {
      detail::refuse(
          "Oblateness.axis is tilted, and would pull bodies out of their plane. Use 3 dimensions.");
    }
  }

  void check_state(const auto& state) const {
    if (body) detail::require_body("Oblateness", *body, state.size());
  }

  void renumber(const auto& renumbering) { lost.follow(body, renumbering); }

 private:
  IMPETUS_HD T length_of_axis() const {
    return impetus::sqrt(T(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]));
  }

  template <class S, int Dim>
  IMPETUS_HD Vec<S, Dim> unit_axis() const {
    const T per_length = T(1) / length_of_axis();
    return detail::make_vec<S, Dim>([&](int k) { return S(T(axis[k] * per_length)); });
  }

  /// R^2 / r^3 for a pair with the oblate body, and otherwise 0. An anchor has its body's index.
  template <class S, int Dim>
  IMPETUS_HD S falloff(const Pair<S, Dim>& p) const {
    const S a = detail::LaneAccess::index(p.a);
    const S b = detail::LaneAccess::index(p.b);
    const S oblate(static_cast<int>(body.value_or(-1)));
    const S ratio = S(radius) * p.inv_r;
    return select(a == oblate || b == oblate || a == b, S(ratio * ratio * p.inv_r), S(0));
  }
};

}  // namespace impetus
