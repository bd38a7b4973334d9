#pragma once

#include <impetus/laws/law.hpp>

namespace impetus {
namespace detail {

/// The components of a magnetic field: three in space, and in a plane the one out of it.
constexpr int magnetic_axes(int dimensions) { return dimensions == 3 ? 3 : 1; }

/// `start` + v x b. Along a line a magnetic field has no effect.
template <class S, int Dim>
IMPETUS_HD IMPETUS_DETAIL_INLINE Vec<S, Dim> plus_cross(const Vec<S, Dim>& start,
                                                        const Vec<S, Dim>& v,
                                                        const Vec<S, magnetic_axes(Dim)>& b) {
  return make_vec<S, Dim>([&](int axis) {
    const S& first = start.data()[axis];
    if constexpr (Dim == 3) {
      const int next = (axis + 1) % 3;
      const int last = (axis + 2) % 3;
      return mul_add(v.data()[next], b.data()[last],
                     mul_add(S(-b.data()[next]), v.data()[last], first));
    } else if constexpr (Dim == 2) {
      return mul_add(v.data()[1 - axis], axis == 0 ? b.data()[0] : S(-b.data()[0]), first);
    } else {
      return first;
    }
  });
}

template <class F>
inline constexpr bool is_components = false;
template <class T, int Dim>
inline constexpr bool is_components<Components<T, Dim>> = true;

template <class F>
concept UniformField = Number<F> || is_components<F> || std::derived_from<F, Eigen::EigenBase<F>>;

template <class F, class S, int Dim>
concept FieldOn = UniformField<F> || Takes<F, BodyState<S, Dim>>;

/// A field, or what its function has returned, as a vector of S.
template <class S, int Count, class F>
IMPETUS_HD IMPETUS_DETAIL_INLINE Vec<S, Count> field_vector(const F& field) {
  if constexpr (is_components<F>) {
    return field.template as<S, Count>();
  } else if constexpr (Number<F>) {
    static_assert(Count == 1,
                  "impetus: this field of Lorentz must be a vector. Only the magnetic field in two "
                  "dimensions is one number.");
    return make_vec<S, Count>([&](int) { return static_cast<S>(field); });
  } else {
    static_assert(std::is_base_of_v<Eigen::PlainObjectBase<F>, F>,
                  "impetus: a field of Lorentz is a lazy Eigen expression, which can dangle. Add "
                  ".eval().");
    static_assert(F::SizeAtCompileTime == Count,
                  "impetus: a field of Lorentz has one component for each dimension of the state, "
                  "but the magnetic field in two dimensions is one number.");
    return make_vec<S, Count>([&](int axis) { return static_cast<S>(field.data()[axis]); });
  }
}

/// The value of a field where a body is.
template <int Count, class F, class S, int Dim>
IMPETUS_HD IMPETUS_DETAIL_INLINE Vec<S, Count> field_at(
    const F& field, [[maybe_unused]] const BodyState<S, Dim>& body) {
  if constexpr (UniformField<F>) {
    return field_vector<S, Count>(field);
  } else {
    return field_vector<S, Count>(field(body));
  }
}

template <class F>
void check_field([[maybe_unused]] const char* name, [[maybe_unused]] const F& field,
                 [[maybe_unused]] int components) {
  if constexpr (is_components<F>) {
    field.check(name, components);
  } else if constexpr (Number<F>) {
    if constexpr (Scalar<F>) require_finite(name, field);
  } else if constexpr (UniformField<F>) {
    for (Index axis = 0; axis < field.size(); ++axis) check_field(name, field(axis), 1);
  }
}

/// With `{}` in its place, Clang could not even ask whether a law that holds a lambda has a
/// default.
template <class F>
F no_field() {
  if constexpr (std::default_initializable<F>) {
    return {};
  } else {
    refuse("a field of Lorentz that is a function cannot be left out.");
  }
}

}  // namespace detail

/// Electric and magnetic fields, on each body: F = q (E + v x B). `VelocityVerlet` is Boris's
/// method on it.
///
/// Each field is a vector, or a function of the body that returns one, and is zero if left out. In
/// two dimensions B is one number, its component out of the plane. A uniform E has the potential
/// -q E . x. For another, give that of a unit charge to `with_potential`.
template <Scalar T = double, std::copy_constructible Electric = Components<T>,
          std::copy_constructible Magnetic = Components<T>>
struct Lorentz {
  Electric electric = detail::no_field<Electric>();  ///< E, V/m
  Magnetic magnetic = detail::no_field<Magnetic>();  ///< B, T

  using SelfContained =
      std::conditional_t<detail::UniformField<Electric> && detail::UniformField<Magnetic>, Lorentz,
                         void>;
  static constexpr bool on_each_body = true;
  static constexpr bool scalar_only =
      detail::DeclaredScalar<Electric> || detail::DeclaredScalar<Magnetic>;
  static constexpr Coupling coupling = Coupling::charge;

  template <class S, int Dim>
    requires detail::FieldOn<Electric, S, Dim> && detail::FieldOn<Magnetic, S, Dim>
  IMPETUS_HD Vec<S, Dim> operator()(const BodyState<S, Dim>& body, const Vec<S, Dim>& v) const {
    return detail::plus_cross(detail::field_at<Dim>(electric, body), v,
                              detail::field_at<detail::magnetic_axes(Dim)>(magnetic, body));
  }

  template <class S, int Dim>
    requires detail::UniformField<Electric>
  IMPETUS_HD S potential(const BodyState<S, Dim>& body) const {
    return -detail::dot(detail::field_at<Dim>(electric, body), body.position);
  }

  void check(int dimensions) const {
    Index given = 1;
    if constexpr (detail::is_components<Magnetic>) given = magnetic.size();
    if (dimensions == 1 && given > 0)
      detail::refuse("Lorentz.magnetic cannot act in one dimension. Leave it out.");
    if (dimensions == 2 && given > 1) {
      detail::refuse("Lorentz.magnetic has ", given,
                     " components, but in two dimensions is one number: that out of the plane.");
    }
    detail::check_field("Lorentz.electric", electric, dimensions);
    detail::check_field("Lorentz.magnetic", magnetic, detail::magnetic_axes(dimensions));
  }
};

namespace detail {

/// Whether a law is `Lorentz`, bare or in the library's wrappers. A class that a user derives from
/// it may give another force.
template <class Law>
inline constexpr bool is_lorentz = false;
template <class T, class Electric, class Magnetic>
inline constexpr bool is_lorentz<Lorentz<T, Electric, Magnetic>> = true;
template <class Law>
inline constexpr bool is_lorentz<ScalarLaw<Law>> = is_lorentz<Law>;
template <class Law>
inline constexpr bool is_lorentz<NonConservativeLaw<Law>> = is_lorentz<Law>;
template <class Law>
inline constexpr bool is_lorentz<SelfContainedLaw<Law>> = is_lorentz<Law>;
template <class Law, Coupling Kind>
inline constexpr bool is_lorentz<CoupledLaw<Law, Kind>> = is_lorentz<Law>;
template <class Law, class Potential>
inline constexpr bool is_lorentz<LawWithPotential<Law, Potential>> = is_lorentz<Law>;

}  // namespace detail
}  // namespace impetus
