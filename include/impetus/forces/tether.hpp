#pragma once

#include <impetus/forces/kernels/central.hpp>

namespace impetus {

/// A central law between one body and a fixed point. `tether` makes it.
template <class Law, Scalar T = double>
struct Tether : ForceBase {
  std::optional<Index> body;  ///< empty while its body is removed
  /// The law's `b`: a pinned body at this point, with unit mass and charge, no radius, and
  /// the body's own species.
  Components<T> anchor;
  Law law;
  detail::LostBody lost = {};

  template <class U, int Dim>
  static constexpr ForceTraits traits = detail::law_traits<Law, Pair, U, Dim>;
  template <class U, int Dim>
  static constexpr bool has_energy = detail::StatesItsEnergy<Law, Pair<U, Dim>>;

  template <class S>
  void prepare(const S& state) const {
    anchor.check("tether's anchor", S::dimensions);
    detail::check_law(law, S::dimensions);
    if (!body) return;
    detail::check_bodies(law, state);
    detail::require_body("a tether", *body, state.size());
    detail::check_mass<Law>(state, *body);
    detail::check_range<Law>(state, state.position(*body),
                             anchor.template as<typename S::Value, S::dimensions>());
  }

  template <class V, class Out>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out) const {
    if (!body) return;
    using namespace detail;
    const Index i = *body;
    const auto effect = interact(law, one_body(view, i), anchor_in(view), 0);
    const auto factor = response<typename V::Value, false>(law, view.properties(), i);
    add_scaled(out.sums(), i, effect.on_a, scaled(factor, effect.apart));
  }

  template <class V>
  typename V::Value potential(const V& view) const {
    if (!body || !view.includes(*body)) return 0;
    return detail::pair_potential(law, detail::one_body(view, *body).body, anchor_in(view).body, 0);
  }

  template <class V, class Matrix>
  void add_virial(const V& view, const auto& /*scratch*/, Matrix& sum) const {
    if (!body || !view.includes(*body)) return;
    const auto end = anchor_in(view);
    sum -= end.body.position *
           detail::pair_force(law, detail::one_body(view, *body), end, 0).transpose();
  }

  template <class S, class P>
  void describe(detail::Parts<S>& parts, const P& bodies) const {
    if (parts.wants_springs && body)
      parts.add_spring(bodies, *body, -1, anchor.template as<typename S::Value, S::dimensions>());
  }

  void renumber(const Renumbering& renumbering) { lost.follow(body, renumbering); }

 private:
  /// In the user's own per-body arrays the anchor shares its body's entry.
  template <class V>
  IMPETUS_DETAIL_INLINE detail::MovingIn<V> anchor_in(const V& view) const {
    using S = typename V::Value;
    auto end = detail::one_body(view, body.value_or(0));
    detail::for_axes<V::dimensions>([&](int axis) {
      end.body.position.data()[axis] = static_cast<S>(anchor[axis]);
      end.velocity.data()[axis] = 0;
    });
    end.body.mass = 1;
    end.body.charge = 1;
    end.body.radius = 0;
    return end;
  }
};

/// A central law between `body` and the point `anchor`.
template <class Law>
Tether<Law> tether(Index body, const Components<double>& anchor, Law law) {
  return {{}, body, anchor, std::move(law)};
}

/// The same, with the anchor kept in the scalar of an Eigen vector.
template <class Law, class Derived>
Tether<Law, typename Derived::Scalar> tether(Index body, const Eigen::MatrixBase<Derived>& anchor,
                                             Law law) {
  return {{}, body, anchor, std::move(law)};
}

}  // namespace impetus
