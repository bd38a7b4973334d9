#pragma once

#include <impetus/forces/only.hpp>
#include <impetus/forces/sum.hpp>
#include <impetus/laws/lorentz.hpp>

// A force in shares, for a method that solves for the velocity at given positions:
// a = fixed + iterated(v) + v x turn. It looks into sums, `only` and `AnyForce`.
namespace impetus::detail {

enum class Share : std::uint8_t {
  /// What is evaluated once: the terms that read no velocity, and the fields of `Lorentz`. Also
  /// `swarm`, and a non-conservative law in `neighbors`: they are costly, and keep no energy.
  fixed,
  iterated
};

/// The sum of q B / m for each body.
template <class Vectors>
using TurnsFor =
    Field<typename Vectors::Value, magnetic_axes(Vectors::dimensions), Vectors::capacity>;

/// What there is beside the fixed share.
struct OtherShares {
  bool iterated = false;
  bool turns = false;

  friend constexpr OtherShares operator+(const OtherShares& a, const OtherShares& b) {
    return {a.iterated || b.iterated, a.turns || b.turns};
  }
};

/// How a force divides. `possible` is what its type allows, and `present(force)` what it has.
/// `add<Share>` adds that share to `out`, and with the fixed one adds to `turns`.
template <class F>
struct Shares {
  static constexpr bool is_plain = true;

  template <class T, int Dim>
  static constexpr OtherShares possible = [] {
    constexpr ForceTraits traits = traits_of<F, T, Dim>;
    // Of a force that is chosen at run time, `noisy` says only what may be.
    constexpr bool rough = traits.noisy && !traits.conservative && !traits.chosen_at_run_time;
    return OtherShares{.iterated = traits.uses_velocity && !rough};
  }();

  template <class T, int Dim>
  static OtherShares present(const F& /*force*/) {
    return possible<T, Dim>;
  }

  template <Share Which, class V, class Out, class Scratch, class Turns>
  IMPETUS_DETAIL_INLINE static void add(const F& force, const V& view, Out& out, Scratch& scratch,
                                        Turns& /*turns*/) {
    if constexpr (possible<typename V::Value, V::dimensions>.iterated == (Which == Share::iterated))
      detail::accelerate(force, view, out, scratch);
  }
};

template <ForceLike F>
using SharesOf = Shares<AsForce<F>>;

/// What a `Lorentz` law does to a block of bodies: a = pull + v x turn.
template <class L, int Dim>
struct LorentzEffect {
  Vec<L, Dim> pull;
  Vec<L, magnetic_axes(Dim)> turn;
};

template <class Held>
  requires is_lorentz<std::remove_cvref_t<Held>>
struct Shares<PerBody<Held>> {
  using Law = std::remove_cvref_t<Held>;
  static constexpr bool is_lorentz = true;
  static constexpr bool is_uniform =
      UniformField<decltype(Law::electric)> && UniformField<decltype(Law::magnetic)>;

  template <class T, int Dim>
  static constexpr OtherShares possible{.turns = true};

  template <class T, int Dim>
  static OtherShares present(const PerBody<Held>& /*force*/) {
    return possible<T, Dim>;
  }

  template <Share Which, class V, class Out, class Scratch, class Turns>
  IMPETUS_DETAIL_INLINE static void add(const PerBody<Held>& force, const V& view, Out& out,
                                        Scratch& /*scratch*/, Turns& turns) {
    if constexpr (Which == Share::fixed) {
      for_blocks(view, [&](Index block) {
        const auto found = effect(force.law, view, block);
        add_scaled(out.sums(), block, Across<V>(1), found.pull);
        add_scaled(turns, block, Across<V>(1), found.turn);
      });
    }
  }

  template <class V>
  IMPETUS_DETAIL_INLINE static auto effect(const Law& law, const V& view, Index block) {
    using L = Across<V>;
    constexpr int dim = V::dimensions;
    constexpr bool packed = VectorsOf<V>::width > 1;
    const auto mobile = property<packed>(view.properties().mobile, block) > 0;
    const L factor = response<L, packed>(law, view.properties(), block);
    Moving<L, dim> subject;
    load<L, packed>(subject, view, block);
    return LorentzEffect<L, dim>{
        scaled(factor, felt<dim>(law.electric, subject.body, mobile)),
        scaled(factor, felt<magnetic_axes(dim)>(law.magnetic, subject.body, mobile))};
  }

 private:
  /// A field at the bodies. A function may be singular where none of them moves, and is 0 there.
  template <int Count, class F, class L, int Dim, class Condition>
  IMPETUS_DETAIL_INLINE static Vec<L, Count> felt(const F& field, const BodyState<L, Dim>& body,
                                                  [[maybe_unused]] const Condition& mobile) {
    if constexpr (UniformField<F>) {
      return field_at<Count>(field, body);
    } else if constexpr (TakesWhole<Law, BodyState, L, Dim>) {
      if (!any(mobile)) return make_vec<L, Count>([](int) { return L(0); });
      const Vec<L, Count> value = field_at<Count>(field, body);
      return make_vec<L, Count>([&](int axis) { return select(mobile, value.data()[axis], L(0)); });
    } else {
      std::array<std::array<Lane<L>, L::size>, Count> values{};
      for (int lane = 0; lane < L::size; ++lane) {
        if (!holds_in_lane(mobile, lane)) continue;
        const auto value = field_at<Count>(field, body_in_lane(body, lane));
        for (int axis = 0; axis < Count; ++axis) values[axis][lane] = value[axis];
      }
      return make_vec<L, Count>([&](int axis) { return L::load(values[axis].data()); });
    }
  }
};

template <class... Terms>
struct Shares<Sum<Terms...>> {
  template <class T, int Dim>
  static constexpr OtherShares possible = (SharesOf<Terms>::template possible<T, Dim> + ...);

  template <class T, int Dim>
  static OtherShares present(const Sum<Terms...>& sum) {
    return std::apply(
        [](const Terms&... terms) {
          return (SharesOf<Terms>::template present<T, Dim>(as_force(terms)) + ...);
        },
        sum.terms());
  }

  template <Share Which, class V, class Out, class Scratch, class Turns>
  IMPETUS_DETAIL_INLINE static void add(const Sum<Terms...>& sum, const V& view, Out& out,
                                        Scratch& scratch, Turns& turns) {
    unroll<sizeof...(Terms)>([&](auto i) {
      SharesOf<std::tuple_element_t<i, std::tuple<Terms...>>>::template add<Which>(
          as_force(term<i>(sum)), view, out, std::get<i>(scratch), turns);
    });
  }
};

template <class F>
struct Shares<Only<F>> {
  template <class T, int Dim>
  static constexpr OtherShares possible = SharesOf<F>::template possible<T, Dim>;

  template <class T, int Dim>
  static OtherShares present(const Only<F>& some) {
    return SharesOf<F>::template present<T, Dim>(as_force(some.force));
  }

  template <Share Which, class V, class Out, class Scratch, class Turns>
  IMPETUS_DETAIL_INLINE static void add(const Only<F>& some, const V& view, Out& out,
                                        Scratch& scratch, Turns& turns) {
    Accelerations limited(out.sums(), scratch.first);
    SharesOf<F>::template add<Which>(as_force(some.force), view.with(scratch.first), limited,
                                     scratch.second, turns);
  }
};

}  // namespace impetus::detail
