#pragma once

#include <impetus/forces/all_pairs.hpp>
#include <impetus/forces/bonds.hpp>
#include <impetus/forces/sum.hpp>
#include <impetus/laws/from_potential.hpp>
#include <impetus/steppers/runge_kutta.hpp>

// The derivatives of a motion by its whole start, where the force is a sum over pairs.
namespace impetus::detail {

/// A law that gives a number from positions, on packs. A law of a user's must say that it is
/// self-contained: others have never had to compile on dual numbers of packs.
template <class Law, class T, int Dim>
concept PairwiseLaw =
    DeclaredSelfContained<Law> && law_traits<Law, Pair, Wide<T>, Dim>.accepts_packs &&
    !law_traits<Law, Pair, T, Dim>.uses_velocity && !gives_vector<Law, T, Dim>;

template <class F, class T, int Dim>
inline constexpr bool is_pairwise = false;
template <class Law, class T, int Dim>
inline constexpr bool is_pairwise<AllPairs<Law>, T, Dim> = PairwiseLaw<Law, T, Dim>;
template <class Law, class T, int Dim>
inline constexpr bool is_pairwise<Bonds<Law>, T, Dim> = PairwiseLaw<Law, T, Dim>;
template <class Law, class T, int Dim>
inline constexpr bool is_pairwise<Bonds<std::vector<Law>>, T, Dim> = PairwiseLaw<Law, T, Dim>;
template <class... Terms, class T, int Dim>
inline constexpr bool is_pairwise<Sum<Terms...>, T, Dim> = (is_pairwise<Terms, T, Dim> && ...);

/// Solves the variational equations beside a run, whose steps it follows.
///
/// Dual numbers would differentiate the force anew for each few columns. This takes each step once
/// more by `Rkn12`, and differentiates each pair's law at all its stages, which share a pack. The
/// columns then pass through the same step, a pack of them at a time, so that all stages of that
/// stay in the fastest cache.
template <class T, int Dim, int N, class F>
class PairTangents {
  using S = State<T, Dim, N>;
  using C = Time<T>;
  using P = Wide<T>;
  using Method = Rkn12<T>::Method;
  using Values = Field<T, Dim, N>;
  using Packs = Field<P, Dim, Dynamic>;
  using Worker = Method::template Worker<Values>;

  static constexpr int width = lanes<T>;
  /// The evaluations of one step, of which the last is at its end.
  static constexpr int stages = rkn12.stages;
  static constexpr int stage_packs = (stages + width - 1) / width;

 public:
  PairTangents(const S& start, const F& force, double tolerance)
      : bodies_(properties_of(start)),
        force_(force),
        scratch_(prepare(force, start)),
        tolerance_(std::max(tolerance, 8 * epsilon<T>)),
        time_(start.time()),
        here_(start.size()),
        next_(here_),
        worker_(start.size()),
        stage_positions_(make_fields<Packs, stage_packs>(start.size())),
        rows_(Dim * start.size()),
        columns_((2 * rows_ + width - 1) / width * 3 * rows_, P(0)),
        next_columns_(columns_),
        stages_((stages + 1) * rows_, P(0)) {
    for_pairs(view_of(start), [&](const auto& law, Index i, Index j, Index /*bond*/) {
      using Law = std::decay_t<decltype(law)>;
      const auto weight = [&](Index on, Index from) {
        return times_coupling<Law>(one_body(view_of(start), from).body,
                                   response<T, false>(law, bodies_, on));
      };
      links_.push_back({Dim * i, Dim * j, weight(i, j), weight(j, i)});
    });
    slopes_.resize(stage_packs * links_.size());
    for (Index k = 0; k < 2 * rows_; ++k) {
      if (k < rows_ || !start.pinned((k - rows_) / Dim)) entry(k, k) = 1;
    }
    take(start);
    note_stage(0, time_, here_.q);
    differentiate();
    for (P* block = columns_.data(); block != columns_.data() + columns_.size(); block += 3 * rows_)
      respond(0, block, block + 2 * rows_);
  }

  /// Goes on to the end of the run's next step. It takes shorter ones where the columns need them.
  void follow(const S& end) {
    while (!failed_ && time_ != end.time()) {
      const C rest = end.time() - time_;
      const C pieces = std::ceil(std::abs(rest) / longest_);
      const C reached = pieces > 1 ? time_ + rest / pieces : end.time();
      const double excess = try_step(reached);
      // As `Controller` would, without its memory.
      longest_ = std::abs(reached - time_) * 0.9 * std::pow(excess, -1.0 / Method::error_order);
      if (excess <= 1) {
        time_ = reached;
        std::swap(here_, next_);
        columns_.swap(next_columns_);
      }
      failed_ =
          failed_ || !(longest_ > 16 * time_slack(time_, end.time()) + std::abs(rest) * 0x1p-20);
    }
    take(end);
  }

  /// The matrix of `Sensitivities::to_start`, unless it has failed, as where that is not finite.
  std::optional<Eigen::Matrix<T, Dynamic, Dynamic>> matrix() {
    if (failed_) return std::nullopt;
    return Eigen::Matrix<T, Dynamic, Dynamic>::NullaryExpr(
        2 * rows_, 2 * rows_, [&](Index row, Index column) { return entry(row, column); });
  }

 private:
  /// A pair, and what turns its intensity times the vector from j to i into their accelerations.
  struct Link {
    Index i, j;  ///< their first rows
    T on_i, on_j;
  };
  /// A pair at some stages: its intensity, that vector, and the intensity's gradient by it.
  struct Slopes {
    P intensity;
    std::array<P, Dim> apart, gradient;
  };

  /// The force, which notes where each stage evaluates it.
  struct Recording {
    static constexpr bool uses_velocity = false;
    PairTangents& owner;
    int stage = 0;

    void operator()(const C& t, const Values& q, const Values& /*v*/, Values& a) {
      owner.accelerate(t, q, a);
      owner.note_stage(stage++, t, q);
    }
  };

  T& entry(Index row, Index column) {
    return lane_at(columns_[column / width * 3 * rows_ + row], column % width);
  }

  template <class V, class Visit>
  IMPETUS_DETAIL_INLINE void for_pairs(const V& view, const Visit& visit) const {
    unroll<term_count<F>>([&](auto k) { term<k>(force_).for_each_pair(view, visit); });
  }

  IMPETUS_DETAIL_NOINLINE void accelerate(const C& t, const Values& q, Values& a) {
    evaluate_force(force_, bodies_, scratch_, static_cast<T>(t), q, here_.v, a);
  }

  void take(const S& state) {
    here_.q.assign(Access::positions(state), bodies_.count);
    here_.v.assign(Access::velocities(state), bodies_.count);
    accelerate(time_, here_.q, here_.a);
  }

  IMPETUS_DETAIL_NOINLINE void note_stage(int stage, const C& t, const Values& q) {
    lane_at(stage_times_[stage / width], stage % width) = static_cast<T>(t);
    Packs& packs = stage_positions_[stage / width];
    for (int axis = 0; axis < Dim; ++axis) {
      for (Index i = 0; i < bodies_.count; ++i) lane_at(packs(i, axis), stage % width) = q(i, axis);
    }
  }

  /// Sets `slopes_` from the stages. It fails for a law that depends on where its pair lies.
  IMPETUS_DETAIL_KERNEL void differentiate() {
    using D = Dual<P, 2 * Dim>;
    Slopes* to = slopes_.data();
    auto by_place = P(0) > P(0);
    for (int pack = 0; pack < stage_packs; ++pack) {
      const Packs& q = stage_positions_[pack];
      const auto view = trial_view(stage_times_[pack], q, q, bodies_);
      for_pairs(view, [&](const auto& law, Index i, Index j, Index bond) {
        const auto first = one_body(view, i).body;
        const auto second = image_near(view, i, j).body;
        const Vec<P, Dim> apart = difference(first.position, second.position);
        BodyState<D, Dim> a = constant<D>(first);
        BodyState<D, Dim> b = constant<D>(second);
        // Seeded directly, this spares a law of the distance all products with zero.
        D r2 = dot(apart, apart);
        for_axes<Dim>([&](int axis) {
          a.position[axis] = D::variable(first.position[axis], axis);
          b.position[axis] = D::variable(second.position[axis], Dim + axis);
          r2.derivatives[axis] = 2 * apart[axis];
          r2.derivatives[Dim + axis] = -2 * apart[axis];
        });
        const Vec<D, Dim> varied = difference(a.position, b.position);
        const D found = pair_law(law, a, b, varied, r2, varied, bond, true);
        to->intensity = found.value;
        for_axes<Dim>([&](int axis) {
          to->apart[axis] = apart[axis];
          to->gradient[axis] = found.derivatives[axis];
          by_place =
              by_place || abs(P(found.derivatives[axis] + found.derivatives[Dim + axis])) > P(0);
        });
        ++to;
      });
    }
    failed_ = failed_ || any(by_place);
  }

  /// Sets `a` to the force's Jacobian at a stage, times a pack of columns. Links that follow each
  /// other mostly share their body j, which then stays in registers.
  IMPETUS_DETAIL_KERNEL void respond(int stage, const P* q, P* a) {
    std::fill_n(a, rows_, P(0));
    Slopes* slopes = slopes_.data() + stage / width * links_.size();
    const auto at = [k = stage % width](P& stages_of) { return P(lane_at(stages_of, k)); };
    for (auto link = links_.begin(), last = links_.end(); link != last;) {
      const Index j = link->j;
      std::array<P, Dim> own, sum;
      for_axes<Dim>([&](int axis) {
        own[axis] = q[j + axis];
        sum[axis] = 0;
      });
      for (; link != last && link->j == j; ++link, ++slopes) {
        const Index i = link->i;
        std::array<P, Dim> moved;
        P change;
        for_axes<Dim>([&](int axis) {
          moved[axis] = q[i + axis] - own[axis];
          const P slope = at(slopes->gradient[axis]);
          change = axis == 0 ? P(slope * moved[0]) : mul_add<P>(slope, moved[axis], change);
        });
        const P intensity = at(slopes->intensity);
        const P on_i = link->on_i;
        const P on_j = link->on_j;
        for_axes<Dim>([&](int axis) {
          const P pull = mul_add<P>(change, at(slopes->apart[axis]), P(intensity * moved[axis]));
          a[i + axis] = mul_add<P>(on_i, pull, a[i + axis]);
          sum[axis] = mul_add<P>(on_j, pull, sum[axis]);
        });
      }
      for_axes<Dim>([&](int axis) { a[j + axis] -= sum[axis]; });
    }
  }

  /// Calls `use(row, sum)` with the sum of the first `count` stages, by these weights. It takes
  /// several rows at once, so that each term costs one load.
  template <class Use>
  IMPETUS_DETAIL_INLINE void combine(const std::array<T, stages>& weights, int count,
                                     const Use& use) const {
    const auto take = [&]<int Rows>(Index first) {
      std::array<P, Rows> sums;
      unroll<Rows>([&](int k) { sums[k] = 0; });
      const P* stage = stages_.data() + first;
      for (int j = 0; j < count; ++j, stage += rows_) {
        if (weights[j] == 0) continue;
        unroll<Rows>([&](int k) { sums[k] = mul_add<P>(weights[j], stage[k], sums[k]); });
      }
      unroll<Rows>([&](int k) { use(first + k, sums[k]); });
    };
    Index row = 0;
    constexpr int several = 3 * Dim;
    for (const Index rows = rows_; row + several <= rows; row += several)
      take.template operator()<several>(row);
    for (; row < rows_; row += Dim) take.template operator()<Dim>(row);
  }

  /// Takes a pack of columns through a step. Returns each one's error over its largest entry, or
  /// NaN if that is not finite.
  IMPETUS_DETAIL_KERNEL P step_columns(const T h, const P* from, P* to) {
    const auto& table = table_in<DeriveTableau<rkn12>, T>();
    const P* const v = from + rows_;
    std::copy_n(v + rows_, rows_, stages_.data());
    const auto drift = [&](const std::array<T, stages>& weights, int count, const P span, P* q) {
      combine(weights, count, [=](Index row, const P& pull) {
        q[row] = mul_add<P>(h * h, pull, mul_add<P>(span, v[row], from[row]));
      });
    };
    P* const trial = stages_.data() + stages * rows_;
    for (int i = 1; i < stages; ++i) {
      drift(table.stage[i].q, i, table.c[i] * h, trial);
      respond(i - 1, trial, stages_.data() + i * rows_);
    }
    drift(table.step.q, stages, h, to);
    respond(stages - 1, to, to + 2 * rows_);

    const P length = abs(h);
    P position = tiny_size<T>, velocity = tiny_size<T>, probe = 0;
    combine(table.step.v, stages, [&](Index row, const P& pull) {
      const P speed = to[rows_ + row] = mul_add<P>(h, pull, v[row]);
      const P reach = mul_add<P>(length, abs(to[2 * rows_ + row]), abs(speed));
      position = max(position, mul_add<P>(length, abs(speed), abs(to[row])));
      velocity = max(velocity, reach);
      probe = mul_add<P>(0, P(reach + to[row]), probe);
    });
    const auto error = [&](const std::array<T, stages>& weights) {
      P largest = 0;
      combine(weights, stages,
              [&](Index /*row*/, const P& sum) { largest = max(largest, abs(sum)); });
      return P(length * largest);
    };
    return max(P(length * error(table.error.q) / position), P(error(table.error.v) / velocity)) +
           probe;
  }

  /// Sets the next points, and returns the worst column's error over what it is allowed.
  double try_step(const C& end) {
    const T h = static_cast<T>(end - time_);
    Recording recording{*this};
    as_kernel<T>([&] { worker_.step(recording, {time_, end, h}, here_, next_); });
    differentiate();
    double worst = 0;
    for (std::size_t first = 0; first < columns_.size(); first += 3 * rows_) {
      const P errors = step_columns(h, &columns_[first], &next_columns_[first]);
      if (!is_finite(errors)) return unset;
      worst = std::max(worst, largest_lane(errors));
    }
    return worst / tolerance_;
  }

  Properties<T, N> bodies_;
  const F& force_;
  ScratchOf<F, S> scratch_;
  double tolerance_;
  C time_;
  C longest_ = std::numeric_limits<C>::infinity();  ///< the step that the columns allow
  bool failed_ = false;
  Point<Values, typename Worker::Memory> here_, next_;
  Worker worker_;
  std::array<P, stage_packs> stage_times_{};
  std::array<Packs, stage_packs> stage_positions_;
  std::vector<Link> links_;
  std::vector<Slopes> slopes_;  ///< for each pack of stages, one for each link
  Index rows_;                  ///< of positions, body by body
  /// For each pack of columns, those rows, and likewise the velocities and accelerations.
  std::vector<P> columns_, next_columns_;
  std::vector<P> stages_;  ///< the accelerations of one pack at each stage, and then its positions
};

}  // namespace impetus::detail
