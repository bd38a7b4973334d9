#pragma once

#include <impetus/constraints/linkage.hpp>

namespace impetus {
namespace detail {

/// What a user's constraint sees of a state. `position_of(i)` gives a position in the scalar D.
template <class D, int Dim, class Bodies, class Position>
class ConstraintView {
 public:
  using Value = D;
  using Vector = Vec<D, Dim>;

  ConstraintView(const D& time, const Bodies& bodies, const Position& position_of)
      : time_(time), bodies_(bodies), position_of_(position_of) {}

  Index size() const { return position_of_.size; }
  const D& time() const { return time_; }
  Vector position(Index i) const { return position_of_(i); }
  /// The vector from body j to body i: in a periodic box, the shortest between their images.
  Vector separation(Index i, Index j) const {
    return bodies_.shortest(difference(position(i), position(j)));
  }
  D mass(Index i) const { return bodies_.mass(position_of_.body(i)); }
  D charge(Index i) const { return bodies_.charge(position_of_.body(i)); }
  D radius(Index i) const { return bodies_.radius(position_of_.body(i)); }

  Vector velocity(Index i) const {
    static_assert(Dim < 0,
                  "impetus: a constraint is a function of positions and time. One on velocities "
                  "needs equations().");
    return position(i);
  }

 private:
  D time_;
  const Bodies& bodies_;
  const Position& position_of_;
};

/// The bodies that a constraint reads, by the indices that it was written with.
struct ConstraintNames {
  /// For each index its body now, or -1 if that is removed. It is empty until bodies come or go.
  std::vector<Index> bodies;
  std::vector<std::int64_t> ids;  ///< of the bodies that the indices meant

  void renumber(const Renumbering& renumbering) {
    if (ids.empty()) {
      for (Index i = 0; i < renumbering.size(); ++i) ids.push_back(renumbering.id(i));
    }
    bodies.clear();
    for (const std::int64_t id : ids) bodies.push_back(renumbering.find(id).value_or(-1));
  }

  Index operator()(Index written) const {
    return written >= 0 && written < std::ssize(bodies) ? bodies[written] : written;
  }
};

template <class S, class F>
class TypedConstraint final : public ConstraintFunction<S> {
  using Base = ConstraintFunction<S>;
  using T = typename S::Value;
  using Bodies = typename Base::Bodies;
  using Wanted = typename Base::Wanted;
  static constexpr int dim = S::dimensions;

 public:
  /// It finds the bodies that the function reads by calling it once.
  template <class P>
  TypedConstraint(const F& function, ConstraintNames names, const S& state, const P& shown)
      : function_(function), names_(std::move(names)) {
    bool acts = true;
    const auto checked = [&](Index written) {
      const Index i = names_(written);
      if (i >= 0 || written < 0) require_body("a constraint", i, state.size());
      acts = acts && i >= 0 && shown.included(i) > 0;
      return i;
    };
    this->rows = 0;
    call<T>(
        static_cast<T>(state.varied_time()), properties_of(state),
        [&](Index written) { return std::max<Index>(checked(written), 0); },
        [&](Index written) -> Vec<T, dim> {
          const Index i = checked(written);
          if (i >= 0) this->reads.push_back(i);
          return i >= 0 ? state.position(i) : Vec<T, dim>::Zero();
        },
        [&](int, const T&) { ++this->rows; });
    if (acts && this->reads.empty()) refuse("a constraint reads no position.");
    if (!acts) this->reads.clear();
    std::ranges::sort(this->reads);
    this->reads.erase(std::ranges::unique(this->reads).begin(), this->reads.end());
  }

  Cloned<Base> clone(Room* rooms) const override { return clone_of<Base>(*this, rooms); }

  void evaluate(Wanted wanted, const Bodies& bodies, const Motion<T>& motion,
                T* results) const override {
    differentiate(wanted, bodies, motion, results);
  }
  void evaluate_in_lanes([[maybe_unused]] Wanted wanted, [[maybe_unused]] const Bodies& bodies,
                         [[maybe_unused]] const Motion<Wide<T>>& motion,
                         [[maybe_unused]] Wide<T>* results) const override {
    if constexpr (!DeclaredScalar<F>) differentiate(wanted, bodies, motion, results);
  }

 private:
  /// Calls `take(r, result)` for each of the function's results.
  template <class D, class Body, class Position, class Take>
  IMPETUS_DETAIL_INLINE void call(const D& time, const Bodies& bodies, const Body& body,
                                  const Position& position, const Take& take) const {
    struct Source : Position {
      const Body& body;
      Index size;
    };
    const Source source{position, body,
                        names_.bodies.empty() ? bodies.count : std::ssize(names_.bodies)};
    // If the compiler points here or into the function: it is called on dual numbers and on SIMD
    // packs. Write sin(x) and not std::sin(x), and select(c, a, b) and not `if`; or use scalar().
    const auto result = function_(ConstraintView<D, dim, Bodies, Source>(time, bodies, source));
    using Result = std::remove_const_t<decltype(result)>;
    if constexpr (Number<Result>) {
      take(0, static_cast<D>(result));
    } else {
      static_assert(std::is_base_of_v<Eigen::PlainObjectBase<Result>, Result> &&
                        Result::SizeAtCompileTime != Dynamic,
                    "impetus: a constraint returns a number, or a vector of fixed size. After a "
                    "lazy Eigen expression, which can dangle, add .eval().");
      for (int r = 0; r < Result::SizeAtCompileTime; ++r) take(r, static_cast<D>(result(r)));
    }
  }

  template <class V>
  void differentiate(Wanted wanted, const Bodies& bodies, const Motion<V>& motion,
                     V* results) const {
    const auto body = [&](Index written) {
      require_body("a constraint", names_(written), bodies.count);
      return names_(written);
    };
    const int count = static_cast<int>(this->reads.size());
    for (int k = 0; wanted == Wanted::gradients && k < count; ++k) {
      using D = Dual<V, dim>;
      const auto position = [&](Index written) {
        const Index i = body(written);
        if (k == 0 && !std::ranges::binary_search(this->reads, i)) refuse_reading(written);
        return make_vec<D, dim>([&](int axis) {
          D x = D::variable(motion.q(i, axis), axis);
          x.derivatives[axis] = i == this->reads[k] ? 1 : 0;
          return x;
        });
      };
      call<D>(D(motion.time), bodies, body, position, [&](int r, const D& g) {
        for_axes<dim>(
            [&](int axis) { results[(r * count + k) * dim + axis] = g.derivatives[axis]; });
      });
    }
    if (wanted == Wanted::gradients) return;
    using D = Dual<Dual<V>>;
    const auto moving = [](const V& value, const V& rate) {
      D x = D::variable(Dual<V>::variable(value));
      x.value.derivatives[0] = x.derivatives[0].value = rate;
      return x;
    };
    const auto position = [&](Index written) {
      const Index i = body(written);
      return make_vec<D, dim>([&](int axis) {
        return moving(motion.q(i, axis), motion.v.data != nullptr ? motion.v(i, axis) : V(0));
      });
    };
    call<D>(moving(motion.time, V(wanted == Wanted::rates ? 1 : 0)), bodies, body, position,
            [&](int r, const D& g) {
              V* const own = results + Index{3} * r;
              own[0] = g.value.value;
              own[1] = g.value.derivatives[0];
              own[2] = g.derivatives[0].derivatives[0];
            });
  }

  [[noreturn]] static void refuse_reading(Index body) {
    refuse("a constraint reads body ", body,
           ", which it did not at set-up. Read the same bodies in every branch.");
  }

  F function_;
  ConstraintNames names_;
};

}  // namespace detail

/// A function of positions and time that stays zero. `constraint` makes it.
template <class F>
struct Constraint : ForceBase {
  F function;
  detail::ConstraintNames names = {};

  static constexpr bool acts_across_box = false;

  /// The simulation checks a constraint's own inputs.
  template <class T, int Dim>
  static constexpr ForceTraits traits{
      .accepts_packs = !detail::DeclaredScalar<F>, .self_contained = true, .constrains = true};

  /// Its reaction follows all other terms.
  void accelerate(const auto& /*view*/, auto& /*out*/) const {}
  template <class V>
  typename V::Value potential(const V& /*view*/) const {
    return 0;
  }

  template <class S, class P>
  void describe(detail::Parts<S>& parts, const P& bodies) const {
    using Erased = detail::Cloned<detail::ConstraintFunction<S>>;
    parts.link = &detail::Linkage<S>::make;
    parts.constraints.push_back(Erased::template make<detail::TypedConstraint<S, F>>(
        nullptr, function, names, parts.state, bodies));
    parts.constraints.back()->term = parts.term;
  }

  /// The function goes on naming its bodies as it did. Without one of them it does not act.
  void renumber(const Renumbering& renumbering) { names.renumber(renumbering); }
};

/// `function(s)` stays zero: a number, or each entry of a small vector. It may read `s.time()`,
/// `s.position(i)` and `s.separation(i, j)`, and the bodies' `mass`, `charge` and `radius`.
template <class F>
Constraint<F> constraint(F function) {
  return {{}, std::move(function)};
}

}  // namespace impetus
