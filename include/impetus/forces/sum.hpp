#pragma once

#include <impetus/forces/per_body.hpp>
#include <tuple>

namespace impetus {

/// Forces that act together. `+` makes it, and a sum of sums is flat.
template <ForceLike... Terms>
class Sum : public ForceBase {
 public:
  static constexpr int size = sizeof...(Terms);

  template <class T, int Dim>
  static constexpr ForceTraits traits{
      .uses_velocity = (detail::traits_of<detail::AsForce<Terms>, T, Dim>.uses_velocity || ...),
      .accepts_packs = (detail::traits_of<detail::AsForce<Terms>, T, Dim>.accepts_packs && ...),
      .conservative = (detail::traits_of<detail::AsForce<Terms>, T, Dim>.conservative && ...),
      .packs_pay_up_to =
          std::min({detail::traits_of<detail::AsForce<Terms>, T, Dim>.packs_pay_up_to...}),
      .noisy = (detail::traits_of<detail::AsForce<Terms>, T, Dim>.noisy || ...),
      .constant = (detail::traits_of<detail::AsForce<Terms>, T, Dim>.constant && ...)};

  explicit Sum(std::tuple<Terms...> terms) : terms_(std::move(terms)) {}

  template <class S>
  auto prepare(const S& state) const {
    return std::apply(
        [&](const Terms&... term) {
          return std::tuple<detail::ScratchOf<detail::AsForce<Terms>, S>...>{
              detail::prepare(detail::as_force(term), state)...};
        },
        terms_);
  }

  template <class V, class Out, class Scratch>
  IMPETUS_DETAIL_INLINE void accelerate(const V& view, Out& out, Scratch& scratch) const {
    detail::unroll<size>([&](auto i) {
      detail::accelerate(detail::as_force(std::get<i>(terms_)), view, out, std::get<i>(scratch));
    });
  }

  template <class V>
  auto potential(const V& view) const {
    typename V::Value sum = 0;
    for_each([&](const auto& term) { sum += detail::potential(term, view); });
    return sum;
  }

  template <class V>
  auto kinetic_energy(const V& view) const {
    std::optional<typename V::Value> found;
    for_each([&](const auto& term) {
      const auto own = detail::own_kinetic_energy(term, view);
      if (own) found = found.value_or(0) + *own;
    });
    return found;
  }

  template <class V>
  Noise noise(const V& view) const {
    Noise worst;
    for_each([&](const auto& term) {
      const Noise own = detail::noise_of(term, view);
      worst = {std::max(worst.relative, own.relative), worst.jump + own.jump};
    });
    return worst;
  }

  /// Visits the pairs of those terms that have any.
  template <class V, class Visit>
  void for_each_pair(const V& view, Visit&& visit) const {
    for_each([&](const auto& term) { detail::for_each_pair(term, view, visit); });
  }

  void renumber(const Renumbering& renumbering) {
    std::apply([&](Terms&... term) { (detail::renumber(term, renumbering), ...); }, terms_);
  }

 private:
  friend struct detail::Access;

  template <class Visit>
  void for_each(Visit&& visit) const {
    std::apply([&](const Terms&... term) { (visit(detail::as_force(term)), ...); }, terms_);
  }

  std::tuple<Terms...> terms_;
};

namespace detail {

template <class F>
inline constexpr bool is_sum = false;
template <class... Terms>
inline constexpr bool is_sum<Sum<Terms...>> = true;

template <class F>
auto terms_of(F force) {
  if constexpr (is_sum<F>) {
    return std::move(Access::terms(force));
  } else {
    return std::tuple<F>(std::move(force));
  }
}

}  // namespace detail

template <ForceLike A, ForceLike B>
auto operator+(A a, B b) {
  return Sum(std::tuple_cat(detail::terms_of(std::move(a)), detail::terms_of(std::move(b))));
}

/// Only here for its message.
template <class A, class B>
  requires(ForceLike<A> != ForceLike<B>)
auto operator+(const A& /*a*/, const B& /*b*/) {
  return detail::NotAForce<std::conditional_t<ForceLike<A>, B, A>>{};
}

/// Term number I of a sum, counted from 0 as it was written. A lone force is its own term 0.
template <int I, class F>
  requires ForceLike<std::remove_const_t<F>>
auto& term(F& force) {
  if constexpr (detail::is_sum<std::remove_const_t<F>>) {
    static_assert(I >= 0 && I < F::size, "impetus: this sum of forces has no such term.");
    return std::get<I>(detail::Access::terms(force));
  } else {
    static_assert(I == 0, "impetus: a force that is not a sum has only term 0.");
    return force;
  }
}

}  // namespace impetus
