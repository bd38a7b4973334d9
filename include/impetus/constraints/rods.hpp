#pragma once

#include <impetus/constraints/linkage.hpp>
#include <impetus/forces/bonds.hpp>

namespace impetus {

/// One rod or rope, from a body to another or to a fixed point.
template <Scalar T = double>
struct Rod {
  Index a;
  std::optional<Index> b = std::nullopt;
  Components<T> anchor = {};  ///< m; used without `b`
  /// m. Without one, it keeps the length that it has when it first meets its bodies.
  std::optional<T> length = std::nullopt;
};

namespace detail {

/// What rods and ropes share.
template <class T>
struct Ties : ForceBase {
  /// One that loses a body keeps its place here, with `a` set to `broken` until that is back.
  std::vector<Rod<T>> list;
  LostEntries<2> lost = {};

  static constexpr Index broken = detail::broken_index;

  template <class S>
  void prepare(const S& state) const {
    for (const Rod<T>& each : list) {
      if (each.length) require_positive("the length of a rod or a rope", *each.length);
      each.anchor.check("the anchor of a rod or a rope", S::dimensions);
      if (each.a == broken) continue;
      for (const Index end : {each.a, each.b.value_or(each.a)})
        require_body("a rod or a rope", end, state.size());
      if (each.a == each.b) refuse("a rod or a rope joins body ", each.a, " to itself.");
    }
  }

  /// Their reactions follow all other terms.
  void accelerate(const auto& /*view*/, auto& /*out*/) const {}
  template <class V>
  typename V::Value potential(const V& /*view*/) const {
    return 0;
  }

  template <class S, class P>
  void describe(Parts<S>& parts, const P& bodies) const {
    using U = typename S::Value;
    parts.link = &Linkage<S>::make;
    for (const Rod<T>& each : list) {
      Tie<S>& tie = parts.rods.emplace_back();
      if (!each.b) tie.anchor = each.anchor.template as<U, S::dimensions>();
      if (each.length) tie.length = static_cast<U>(*each.length);
      if (each.a == broken ||
          bodies.included(each.a) * bodies.included(each.b.value_or(each.a)) == 0)
        continue;
      tie.a = each.a;
      tie.b = each.b.value_or(-1);
    }
  }

  void renumber(const Renumbering& renumbering) {
    lost.renumber(
        list, renumbering,
        [](const Rod<T>& rod) { return std::array{rod.a, rod.b.value_or(rod.a)}; },
        [](Rod<T>& rod, const std::array<Index, 2>& ends) {
          rod.a = ends[0];
          if (rod.b) rod.b = ends[1];
        });
  }
};

/// The scalar that keeps all digits and derivatives of these.
template <class... Numbers>
using ScalarFor = std::common_type_t<double, Numbers...>;

template <class Term, class T, class Length>
Term tie_pairs(const std::vector<Bond>& pairs, const Length& length_of) {
  Term term;
  term.list.reserve(pairs.size());
  for (const auto& [a, b] : pairs)
    term.list.push_back({a, b, {}, std::optional<T>(length_of(term.list.size()))});
  return term;
}

template <class Term, class T>
Term tie_pairs(const std::vector<Bond>& pairs, const std::vector<T>& lengths) {
  if (lengths.size() != pairs.size())
    refuse("there are ", pairs.size(), " rods or ropes, but ", lengths.size(), " lengths.");
  return tie_pairs<Term, T>(pairs, [&](std::size_t k) { return lengths[k]; });
}

template <class Term, class T>
Term tie_one(const Rod<T>& one) {
  Term term;
  term.list.push_back(one);
  return term;
}

}  // namespace detail

/// Rigid, massless rods, which pivot freely at both ends. `rod` and `rods` make it.
template <Scalar T = double>
struct Rods : detail::Ties<T> {
  static constexpr bool acts_across_box = false;
  template <class U, int Dim>
  static constexpr ForceTraits traits{
      .accepts_packs = true, .self_contained = true, .constrains = true};
};

/// Defines, with an optional length as the last argument of each:
/// - `one(body, anchor)`, to a point in braces or an Eigen vector;
/// - `one(body, other)`;
/// - `many(pairs)`, where the length may also be a list.
#define IMPETUS_DETAIL_TIES(Term, one, many)                                                     \
  template <Scalar T = double>                                                                   \
  Term<T> one(Index body, const Components<Param<T>>& anchor) {                                  \
    return detail::tie_one<Term<T>, T>({body, std::nullopt, anchor});                            \
  }                                                                                              \
  template <detail::Number L, class T = detail::ScalarFor<L>>                                    \
  Term<T> one(Index body, const Components<Param<T>>& anchor, const L& length) {                 \
    return detail::tie_one<Term<T>, T>({body, std::nullopt, anchor, static_cast<T>(length)});    \
  }                                                                                              \
  template <class Derived, detail::Number... L>                                                  \
    requires(sizeof...(L) <= 1)                                                                  \
  auto one(Index body, const Eigen::MatrixBase<Derived>& anchor, const L&... length) {           \
    using T = detail::ScalarFor<typename Derived::Scalar, L...>;                                 \
    return detail::tie_one<Term<T>, T>({body, std::nullopt, anchor, static_cast<T>(length)...}); \
  }                                                                                              \
  template <std::integral Other, detail::Number... L>                                            \
    requires(sizeof...(L) <= 1)                                                                  \
  auto one(Index body, Other other, const L&... length) {                                        \
    using T = detail::ScalarFor<L...>;                                                           \
    return detail::tie_one<Term<T>, T>({body, Index(other), {}, static_cast<T>(length)...});     \
  }                                                                                              \
  template <detail::Number... L>                                                                 \
    requires(sizeof...(L) <= 1)                                                                  \
  auto many(const std::vector<Bond>& pairs, const L&... length) {                                \
    using T = detail::ScalarFor<L...>;                                                           \
    return detail::tie_pairs<Term<T>, T>(                                                        \
        pairs, [&](std::size_t) { return std::optional<T>{static_cast<T>(length)...}; });        \
  }                                                                                              \
  template <Scalar T = double>                                                                   \
  Term<T> many(const std::vector<Bond>& pairs, const std::vector<T>& lengths) {                  \
    return detail::tie_pairs<Term<T>, T>(pairs, lengths);                                        \
  }

IMPETUS_DETAIL_TIES(Rods, rod, rods)

}  // namespace impetus
