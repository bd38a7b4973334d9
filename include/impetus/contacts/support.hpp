#pragma once

#include <impetus/contacts/solver.hpp>
#include <impetus/forces/per_body.hpp>

namespace impetus::detail {

/// A force, plus the pushes that keep resting contacts from closing under it.
/// Spheres that slide over each other part by themselves at v^2 / r, which needs the velocities.
template <ForceLike F, class S, bool Slides>
struct Supported : ForceBase {
  const F& force;
  const Geometry<S>& geometry;
  const std::vector<Contact>& resting;

  template <class T, int Dim>
  static constexpr ForceTraits traits{
      .uses_velocity = Slides || traits_of<AsForce<F>, T, Dim>.uses_velocity,
      .noisy = traits_of<AsForce<F>, T, Dim>.noisy};

  Noise noise(const auto& view) const { return noise_of(as_force(force), view); }

  auto prepare(const S& state) const {
    return std::pair(detail::prepare(as_force(force), state), ContactSolver<S>(state.size()));
  }

  template <class V, class Out, class Scratch>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out, Scratch& scratch) const {
    detail::accelerate(as_force(force), view, out, scratch.first);
    if (!resting.empty()) {
      hold(Access::positions(view), Access::velocities(view), Access::properties(view),
           Access::sums(out), scratch.second);
    }
  }

 private:
  template <class Vectors, class Bodies>
  IMPETUS_DETAIL_COLD void hold(const Vectors& q, const Vectors& v, const Bodies& bodies,
                                Vectors& a, ContactSolver<S>& solver) const {
    using T = typename S::Value;
    solver.rows.clear();
    for (const Contact& contact : resting) {
      const auto apart = geometry.separation(contact, q, bodies);
      T parting = 0;
      if constexpr (Slides) {
        const auto slip = Geometry<S>::relative(contact, v);
        const T opening = dot(slip, apart.normal);
        parting = (dot(slip, slip) - opening * opening) * apart.curvature;
      }
      solver.rows.push_back({contact, apart.normal, parting});
    }
    solver.solve(bodies, a);
  }
};

}  // namespace impetus::detail
