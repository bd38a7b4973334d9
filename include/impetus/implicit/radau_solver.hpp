#pragma once

#include <impetus/implicit/linearization.hpp>
#include <impetus/implicit/radau_table.hpp>

namespace impetus::detail {

/// What one step of Radau's method leaves for the next, and for its own samples.
template <class T>
struct RadauMemory {
  explicit RadauMemory(const FlatShape& shape) : onward(shape.unknowns), noise(shape.unknowns) {}

  Buffer<Stages<T>> onward;  ///< the polynomial through each unknown's rates
  Buffer<double> noise;      ///< that of the rates, by the step's Jacobian
  T length = 0;              ///< of the step, or 0 if there was none

  void archive(Archive& ar) {
    ar.line("polynomial");
    ar(length);
    for (Index i = 0; i < onward.size() && length != 0; ++i) {
      ar(noise[i]);
      std::array<T, Stages<T>::size> terms;
      for (int k = 0; k < Stages<T>::size; ++k) ar(terms[k] = onward[i][k]);
      onward[i] = Stages<T>::generate([&](int k) { return terms[k]; });
    }
  }
};

/// One step of the Radau IIA method, for the rates K of the unknowns at its stages:
///   U = u + h A K,   Q = q + h c v + h^2 A^2 K,   K = f(t + h c, Q, U).
///
/// Newton's matrix falls apart into I - h m J_u - (h m)^2 J_q for each eigenvalue m of A. So the
/// positions are no unknowns of their own, and all those systems are solved together, in lanes.
template <class T>
class RadauSolver {
  using W = Wide<T>;
  using Size = SizeOf<T>;
  using Lanes = Stages<T>;
  using Complex = ComplexLanes<T>;
  using Table = RadauTable<T>;

 public:
  /// How Newton's iteration went.
  struct Iteration {
    bool converged = false;
    double contraction = 0;  ///< the last change over the one before
    int count = 0;
  };

  IMPETUS_DETAIL_COLD explicit RadauSolver(const FlatShape& shape)
      : from(shape),
        to(shape),
        allowed(shape.unknowns),
        errors(shape.unknowns),
        position_errors(shape.positions),
        linear(shape),
        shape_(shape),
        rates_(shape.unknowns),
        gains_(shape.unknowns),
        drifts_(shape.positions),
        modes_(shape.unknowns),
        residuals_(shape.unknowns),
        summaries_(shape.unknowns),
        left_(shape.unknowns),
        arguments_(shape.positions + 2 * shape.unknowns),
        single_(arguments_.size()) {}

  FlatPoint<T> from, to;
  Buffer<Size> allowed;  ///< each unknown's error in the last step: a goal for the iteration
  Buffer<Size> errors, position_errors;
  Linearization<T, Complex, false> linear;

  /// Sets `to` and the errors. Unless the iteration converged, those hold its last changes. It
  /// gives nothing if the Jacobian is too dense.
  std::optional<Iteration> step(FlatSystem<T>& f, const Interval<T>& interval, int stages,
                                const RadauMemory<T>& last, RadauMemory<T>& next) {
    table_ = &radau_table<T>(stages);
    std::optional<Iteration> result = solve(f, interval, last, T(0), most_iterations);
    if (!result) return result;
    as_kernel<T>([&] { estimate(interval, result->converged, next); });
    if (!result->converged || 2 * result->count > most_iterations) linear.renew(f);
    return result;
  }

  /// Sets `to` to a time within the last step. Says whether it could.
  ///
  /// The collocation polynomial has the order s, and not 2s - 1. Unless that is enough, it is only
  /// the guess from which a shorter step is solved.
  bool sample(FlatSystem<T>& f, const Interval<T>& part, const RadauMemory<T>& step) {
    if (!polynomial_suffices_) return solve_part(f, part, step, 0);
    interpolate(part.length, T(part.length / step.length));
    return true;
  }

 private:
  /// Where the iteration fails, as it may across a kink, it takes the part in halves. `from` is
  /// lost.
  bool solve_part(FlatSystem<T>& f, const Interval<T>& part, const RadauMemory<T>& step,
                  int halvings, const T& offset = -1) {
    const std::optional<Iteration> result = solve(f, part, step, offset, 4 * most_iterations);
    if (!result) return false;
    // Noise may keep the last changes from falling, as it did in the step itself.
    bool close = true;
    for (int i = 0; i < shape_.unknowns; ++i)
      close = close && all(left_[i] <= 1024 * unit(i, part.tolerance, gains_[i][Lanes::size - 1]));
    if (result->converged || close) return true;
    const T half = part.length / 2;
    const Time<T> middle = part.at(T(0.5));
    if (halvings == Limits<T>::digits ||
        !solve_part(f, {part.begin, middle, half, part.tolerance}, step, halvings + 1, offset))
      return false;
    from = to;
    return solve_part(f, {middle, part.end, half, part.tolerance}, step, halvings + 1,
                      T(offset + half / step.length));
  }

  /// Integrates the polynomial through the last step's rates up to the fraction x of it, by the
  /// method's own quadrature.
  void interpolate(const T& elapsed, const T& x) {
    const Table& table = *table_;
    const Lanes places = x * table.nodes;
    std::array<T, 7> at{}, once{}, twice{};
    for (int j = 0; j < table.stages; ++j) {
      Lanes basis = Lanes::all(T(1));
      T scale = 1;
      for (int k = 0; k < table.stages; ++k) {
        if (k == j) continue;
        basis = basis * (places - Lanes::all(table.nodes[k]));
        scale *= table.nodes[j] - table.nodes[k];
      }
      basis = T(1 / scale) * basis;
      at[j] = basis[Lanes::size - 1];
      once[j] = (table.once * basis)[Lanes::size - 1];
      twice[j] = (table.twice * basis)[Lanes::size - 1];
    }
    for (int i = 0; i < shape_.unknowns; ++i) {
      const auto sum = [&](const std::array<T, 7>& weights) {
        T total = 0;
        for (int j = 0; j < table.stages; ++j) total += weights[j] * rates_[i][j];
        return total;
      };
      if (i < shape_.positions) to.q[i] = from.q[i] + elapsed * (from.u[i] + elapsed * sum(twice));
      to.u[i] = from.u[i] + elapsed * sum(once);
      to.f[i] = sum(at);
    }
  }

  static constexpr int most_iterations = 16;
  /// The error that the iteration may leave, over that which the step is allowed. It has the same
  /// sign from step to step, and so adds up.
  static constexpr double most_left = 0.003;
  /// What rounding may add to a change or an estimate, in units of that which it causes in a step.
  /// The polynomial's slope amplifies it by about s^2.
  static constexpr double noise_gain = 48;

  /// The guess is the polynomial of `known`, from `offset` of its steps past its end.
  std::optional<Iteration> solve(FlatSystem<T>& f, const Interval<T>& interval,
                                 const RadauMemory<T>& known, const T& offset, int iterations) {
    as_kernel<T>([&] { guess(interval, known, offset); });
    if (!linear.update(f, plain_size(interval.length))) return std::nullopt;
    if (known.length != 0) linear.limit_noise(known.noise);
    return as_kernel<T>([&] {
      factor(interval.length);
      const Iteration result = iterate(f, interval, iterations);
      constexpr int end = Lanes::size - 1;
      const T h = interval.length;
      for (int i = 0; i < shape_.unknowns; ++i) {
        // The sums of the changes have the rounding of the eigenvectors.
        if (i < shape_.positions)
          to.q[i] = from.q[i] + h * (from.u[i] + h * (table_->twice * rates_[i])[end]);
        to.u[i] = from.u[i] + h * (table_->once * rates_[i])[end];
        // f there would amplify the error of a stiff unknown by its stiffness.
        to.f[i] = rates_[i][end];
      }
      return result;
    });
  }

  /// It also puts the Jacobian's site at the middle stage, from which the others differ least.
  /// Without a polynomial to guess from, that is the step's start.
  IMPETUS_DETAIL_INLINE void guess(const Interval<T>& interval, const RadauMemory<T>& known,
                                   const T& offset) {
    const Table& table = *table_;
    const T h = interval.length;
    const T ratio = known.length == 0 ? T(0) : T(h / known.length);
    const Lanes x = Lanes::all(offset).plus(ratio, table.nodes);
    const int n = shape_.positions;
    const int middle = table.stages / 2;
    auto& site = linear.jacobian.site;
    for (int i = 0; i < shape_.unknowns; ++i) {
      const Lanes& terms = known.onward[i];
      Lanes rate = Lanes::all(T(0));
      if (known.length != 0) {
        for (int k = offset < T(0) ? 6 : useful_degree(terms, plain_size(ratio)); k >= 0; --k)
          rate = Lanes::all(terms[k]).plus(rate, x);
      }
      rates_[i] = rate;
      gains_[i] = h * (table.once * rates_[i]);
      site.at[n + i] = from.u[i] + gains_[i][middle];
      if (i >= n) continue;
      drifts_[i] = h * (from.u[i] * table.nodes).plus(h, table.twice * rates_[i]);
      site.at[i] = known.length == 0 ? from.q[i] : T(from.q[i] + drifts_[i][middle]);
    }
    site.time = known.length == 0 ? interval.begin : interval.at(table.nodes[middle]);
    site.choose_amounts(plain_size(h), [&](int j) {
      if (j < n) return plain_size(drifts_[j][middle]);
      return known.length == 0 ? plain_size(T(h * from.f[j - n]))
                               : plain_size(gains_[j - n][middle]);
    });
  }

  /// Far past its own step a polynomial is good only as far as its terms fall.
  IMPETUS_DETAIL_INLINE static int useful_degree(const Lanes& terms, double reach) {
    int degree = 0;
    double power = 1;
    double before = plain_size(terms[0]);
    double least = std::numeric_limits<double>::infinity();
    for (int k = 1; k < 7; ++k) {
      power *= reach;
      const double term = plain_size(terms[k]) * power;
      // One term may be small by chance, so they are judged in pairs.
      if (const double pair = term + std::exchange(before, term); pair < least) {
        least = pair;
        degree = k;
      }
    }
    return degree > 1 || 2 * plain_size(terms[1]) * reach < 3 * plain_size(terms[0]) ? degree : 0;
  }

  IMPETUS_DETAIL_INLINE void factor(const T& h) {
    const Complex once{-h * table_->eigenvalues.lanes};
    const Lanes twice = T(-1) * (once * once).lanes;
    const Lanes one = T(0.5) * (Lanes::all(T(1)) + Lanes::alternating());
    const Jacobian<T>& jacobian = linear.jacobian;
    linear.factors.factor([&](int i, Complex* row) {
      for (int e = jacobian.entries.starts[i], end = jacobian.entries.starts[i + 1]; e < end; ++e) {
        const int j = jacobian.entries.columns[e];
        const Lanes entry = jacobian.by_unknown[e] * once.lanes;
        row[j].lanes = j < shape_.positions ? entry.plus(jacobian.by_position[e], twice) : entry;
      }
      row[i].lanes = row[i].lanes + one;
    });
  }

  /// Sets `modes_` to f at the stages, less their rates.
  IMPETUS_DETAIL_INLINE void find_residuals(FlatSystem<T>& f, const Interval<T>& interval) {
    const Table& table = *table_;
    const int n = shape_.positions;
    const int count = shape_.unknowns;
    // The force may jump just after the step's end.
    const auto time = [&](int k) {
      return k + 1 >= table.stages ? interval.end : interval.at(table.nodes[k]);
    };
    if (Lanes::width > 1 && f.takes_packs) {
      W* const q = arguments_.data();
      for (int g = 0; g < Lanes::groups; ++g) {
        if (g * Lanes::width >= table.stages) {
          for (int i = 0; i < count; ++i) modes_[i].lanes.parts[g] = W(0);
          continue;
        }
        for (int i = 0; i < n; ++i) q[i] = W(from.q[i]) + drifts_[i].parts[g];
        for (int i = 0; i < count; ++i) q[n + i] = W(from.u[i]) + gains_[i].parts[g];
        const W& c = table.nodes.parts[g];
        const W t = mul_add(c, W(interval.length), W(static_cast<T>(interval.begin)));
        f.evaluate_packs(select(c == W(1), W(static_cast<T>(interval.end)), t), q, q + n,
                         q + n + count);
        for (int i = 0; i < count; ++i)
          modes_[i].lanes.parts[g] = q[n + count + i] - rates_[i].parts[g];
      }
    } else {
      for (int i = 0; i < count; ++i) modes_[i] = {};
      for (int k = 0; k < table.stages; ++k) residuals_of_stage(f, time(k), k);
    }
  }

  IMPETUS_DETAIL_NOINLINE void residuals_of_stage(FlatSystem<T>& f, const Time<T>& t, int k) {
    const int n = shape_.positions;
    const int count = shape_.unknowns;
    T* const q = single_.data();
    for (int i = 0; i < n; ++i) q[i] = from.q[i] + drifts_[i][k];
    for (int i = 0; i < count; ++i) q[n + i] = from.u[i] + gains_[i][k];
    f.evaluate(t, q, q + n, q + n + count);
    for (int i = 0; i < count; ++i) modes_[i].lanes.set(k, q[n + count + i] - rates_[i][k]);
  }

  /// The change of an unknown that counts as 1, if it has gained this much in the step.
  IMPETUS_DETAIL_INLINE Size unit(int i, double tolerance, const T& gain) const {
    return allowed[i] + as_size<Size>(tolerance + 8 * epsilon<T>) * magnitude(gain) +
           as_size<Size>(tiny_size<T>);
  }

  IMPETUS_DETAIL_INLINE Iteration iterate(FlatSystem<T>& f, const Interval<T>& interval,
                                          int iterations) {
    Iteration result;
    double last = std::numeric_limits<double>::infinity();
    while (result.count < iterations) {
      find_residuals(f, interval);
      // After a wide move, the last residuals say nothing of these.
      const bool held_up = is_held_up(interval, 16 * last * interval.tolerance < 1);
      const double change = correct(interval);
      if (++result.count > 1 && last > 0) result.contraction = change / last;
      const double rate = result.contraction;
      result.converged =
          !held_up && (change == 0 || (result.count > 1 && rate * change < most_left * (1 - rate)));
      // An unknown that starts from zero gets all of its value in one of the first rounds.
      const bool hopeless =
          result.count > 3 && (rate >= 1 || change * raised(rate, iterations - result.count) > 64);
      if (result.converged || hopeless || std::isnan(change)) break;
      last = change;
    }
    return result;
  }

  /// Whether a stiff unknown has a residual that matters and does not fall. The Jacobian then
  /// overstates the stiffness at that stage, as where a diode has closed, and so feigns small
  /// changes. It sets `left_` to those residuals.
  IMPETUS_DETAIL_INLINE bool is_held_up(const Interval<T>& interval, bool compares) {
    using Sizes = SizeOf<W>;
    const double h = plain_size(interval.length);
    bool found = false;
    for (int i = 0; i < shape_.unknowns; ++i) {
      left_[i] = 0;
      if (h * linear.damping[i] < 8) continue;
      const Size least =
          unit(i, interval.tolerance, gains_[i][Lanes::size - 1]) / as_size<Size>(h) +
          as_size<Size>(noise_gain * linear.noise[i]);
      Largest<T, W> stuck;
      for (int g = 0; g < Lanes::groups; ++g) {
        const W& residual = modes_[i].lanes.parts[g];
        const Sizes size = magnitude(residual);
        const Sizes fall = compares ? magnitude(W(residual - residuals_[i].parts[g])) : Sizes(0);
        stuck.add_magnitude(select(size > max(Sizes(least), Sizes(8 * fall)), size, Sizes(0)));
      }
      residuals_[i] = modes_[i].lanes;
      if (const double size = most_of(stuck.value()); size > 0) [[unlikely]] {
        left_[i] = as_size<Size>(h * size);
        found = true;
      }
    }
    return found;
  }

  /// Takes the residuals out, and returns the largest change in units, or NaN.
  IMPETUS_DETAIL_INLINE double correct(const Interval<T>& interval) {
    const Table& table = *table_;
    const T h = interval.length;
    for (int i = 0; i < shape_.unknowns; ++i) modes_[i].lanes = table.to_modes * modes_[i].lanes;
    linear.factors.solve(modes_.data());
    Largest<T, W> largest;
    W overflow = 0;
    for (int i = 0; i < shape_.unknowns; ++i) {
      const Lanes& modes = modes_[i].lanes;
      const Lanes change = h * (table.modes_once * modes);
      gains_[i] = gains_[i] + change;
      rates_[i] = rates_[i] + table.from_modes * modes;
      if (i < shape_.positions) drifts_[i] = drifts_[i].plus(T(h * h), table.modes_twice * modes);
      const Size weight = 1 / unit(i, interval.tolerance, gains_[i][Lanes::size - 1]);
      const Size blur = as_size<Size>(noise_gain * linear.rounding[i]);
      for (const W& part : change.parts)
        largest.add_magnitude((magnitude(part) - SizeOf<W>(blur)) * SizeOf<W>(weight));
      overflow += change.parts[0] * 0;
      left_[i] += magnitude(change[Lanes::size - 1]);
    }
    return all(overflow == W(0)) ? most_of(largest.value()) : unset;
  }

  /// Starts from how the polynomial misses f at the step's start, a term of degree s + 1, and takes
  /// the larger of two estimates. For smooth motion that term is extrapolated to the degree 2s, at
  /// the rate at which the terms fall. A stiff unknown has a lower order: see `stiff_weights`.
  IMPETUS_DETAIL_INLINE void estimate(const Interval<T>& interval, bool converged,
                                      RadauMemory<T>& next) {
    const Table& table = *table_;
    const T h = interval.length;
    const int n = shape_.positions;
    const int s = table.stages;
    const Jacobian<T>& jacobian = linear.jacobian;
    const Lanes real = T(0.5) * (Lanes::all(T(1)) + Lanes::alternating());
    const Complex shift{h * table.eigenvalues.lanes};
    next.length = h;
    for (int i = 0; i < shape_.unknowns; ++i) {
      // The large weights act on differences, or their rounding would show.
      modes_[i].lanes = rates_[i] - Lanes::all(to.f[i]);
      summaries_[i] = h * (table.summary * modes_[i].lanes);
      next.onward[i] = table.onward * modes_[i].lanes;
      next.onward[i].set(0, to.f[i]);
      next.noise[i] = linear.found_noise[i];
    }
    const auto miss = [&](int i) {
      return T(h * (from.f[i] - to.f[i]) - summaries_[i][Table::at_begin]);
    };
    // The velocity has one degree more than the polynomial that the position integrates.
    const auto position_miss = [&](int i) {
      return T(-h * summaries_[i][Table::top] / T(2 * s - 1));
    };
    for (int i = 0; i < shape_.unknowns; ++i) {
      T pull = 0;
      for (int e = jacobian.entries.starts[i], end = jacobian.entries.starts[i + 1];
           e < end && jacobian.entries.columns[e] < n; ++e)
        pull += jacobian.by_position[e] * position_miss(jacobian.entries.columns[e]);
      modes_[i].lanes = (miss(i) * real).plus(pull, shift.lanes);
    }
    linear.factors.solve(modes_.data());

    polynomial_suffices_ = true;
    const auto stiff_error = [&](const Complex& x) {
      const Lanes terms = (table.stiff_weights * x).lanes;
      return magnitude(T((terms[0] + terms[2]) + (terms[4] + terms[6])));
    };
    for (int i = 0; i < shape_.unknowns; ++i) {
      const auto size = [&](int which) { return magnitude(summaries_[i][which]); };
      const Size raw = magnitude(miss(i));
      const Size filtered = magnitude(modes_[i].lanes[s - 1]);
      // Under a constant rate all terms are a few last places, and tell of no rate.
      const Size least = filtered + as_size<Size>(256 * epsilon<T>) * magnitude(T(h * to.f[i])) +
                         as_size<Size>(tiny_size<T>);
      const Size upper = size(Table::next_to_top) + size(Table::top);
      const Size throughout = filtered / (size(Table::first) + size(Table::second) + least);
      // Where f has a kink the last terms hardly fall, though the first ones do.
      const Size lately = filtered / (upper + least);
      const Size smooth = filtered * max(throughout, s == 3   ? lately
                                                     : s == 5 ? Size(lately * lately)
                                                              : Size(lately * lately * lately));
      // What misses by more than the polynomial's own last terms is the error of the step before,
      // which the stiffness has amplified.
      const Size own = min(raw, upper);
      const Size share = own / (raw + as_size<Size>(tiny_size<T>));
      errors[i] = max(smooth, Size(share * stiff_error(modes_[i])));
      if (!converged) errors[i] += 8 * left_[i];
      // The estimate for a stiff unknown amplifies that s times more.
      const double gain = plain_size(h) * linear.damping[i] > 8 ? s * noise_gain : noise_gain;
      const Size blur = as_size<Size>(gain * linear.rounding[i]);
      errors[i] = max(errors[i], blur) - blur;
      if (i < n) {
        const Complex x{(position_miss(i) * real) + (shift * modes_[i]).lanes};
        position_errors[i] = max(Size(magnitude(h) * errors[i] / 4),
                                 Size(share * stiff_error(x) - magnitude(h) * blur));
      }
      // Between the nodes the polynomial strays by up to an eighth of that.
      polynomial_suffices_ =
          polynomial_suffices_ &&
          all(max(own, filtered) <= 8 * unit(i, interval.tolerance, gains_[i][s - 1]));
    }
  }

  FlatShape shape_;
  const Table* table_ = nullptr;          ///< of the last step
  Buffer<Lanes> rates_, gains_, drifts_;  ///< K, U - u and Q - q
  Buffer<Complex> modes_;
  Buffer<Lanes> residuals_;  ///< of the stiff unknowns, in the last round
  Buffer<Lanes> summaries_;
  Buffer<Size> left_;  ///< each unknown's last change
  // Those of f, and then its results.
  Buffer<W> arguments_;
  Buffer<T> single_;
  bool polynomial_suffices_ = false;
};

}  // namespace impetus::detail
