#pragma once

#include <impetus/forces/kernels/multipole/tree.hpp>

namespace impetus::detail {

/// What the sources give each body, by slot and in the tree's units.
template <int Dim>
struct TreeFields {
  std::array<LazyVector<double, Dim>, Dim> gradient;
  LazyVector<double, Dim> potential;  ///< empty unless it is wanted
};

/// The gradient of the potential that a range of sources gives a pack of bodies, added to `sum`.
template <int Dim>
IMPETUS_DETAIL_INLINE void add_direct(const SourceTree<Dim>& tree, Index first, Index last,
                                      const std::array<Pack<double>, Dim>& x,
                                      std::array<Pack<double>, Dim>& sum) {
  using L = Pack<double>;
  const L softening2 = tree.softening2;
  const auto distance = [&](Index j) {
    L r2 = softening2;
    for_axes<Dim>([&](int axis) {
      const L d = tree.position[axis][j] - x[axis];
      r2 = mul_add(d, d, r2);
    });
    return r2;
  };
  const auto law = [&]<class P>(const P& r2, Index j) {
    if constexpr (has_rsqrt_estimate<P>) {
      // Two terms of the series in rsqrt_cubed give 11 digits.
      const L y = PackKernels::rsqrt_estimate(r2);
      const L y2 = y * y;
      const L e = mul_add(-r2, y2, 1);
      return select(r2 > 0, (tree.charge[j] * y * y2) * mul_add(mul_add(1.875, e, 1.5), e, 1), 0);
    } else {
      return select(r2 > 0, tree.charge[j] * rsqrt_cubed(r2), 0);
    }
  };
  // As in the loop over all pairs, each round works on three sources at different stages.
  L pull = law(distance(first), first);
  L r2 = distance(first + 1);
  for (Index j = first; j < last; ++j) {
    for_axes<Dim>(
        [&](int axis) { sum[axis] = mul_add(pull, tree.position[axis][j] - x[axis], sum[axis]); });
    pull = law(r2, j + 1);
    r2 = distance(j + 2);
  }
}

/// The dual tree walk of the fast multipole method (after W. Dehnen, J. Comput. Phys. 179 (2002) 27
/// and Comput. Astrophys. Cosmol. 1 (2014) 1).
///
/// It goes down the cells as targets, each with the sources that were too near to its parent. So
/// threads share no sums, and a cell's sources fill the lanes. Each choice is symmetric in the two
/// cells, so each pair of bodies is treated alike from both ends.
template <int Dim>
class TreeWalk {
  using Tree = SourceTree<Dim>;
  using Cell = typename Tree::Cell;
  using L = Pack<double>;
  using Lanes = std::array<L, Dim>;
  template <class S>
  using Series = typename Expansion<Dim>::template Series<S>;

 public:
  /// One pass over the tree.
  struct Job {
    const Tree& tree;
    Expansion<Dim> expansion;
    double opening;  ///< the most that two radii may be of the distance
    TreeFields<Dim>& fields;
  };

  /// Sets the fields of the leaves that begin in a range of slots.
  void run(const Job& job, Index first, Index last) {
    first_ = first;
    last_ = last;
    waiting_.assign(1, 0);
    Series<double> local{};
    visit(job, 0, 0, local);
  }

 private:
  struct Run {
    Index first, last;
  };

  /// `local` is the series of what its ancestors took. Its sources wait from `sources` on.
  void visit(const Job& job, Index target, std::size_t sources, Series<double>& local) {
    const Cell& cell = job.tree.cells[target];
    const std::size_t mark = waiting_.size();
    classify(job, target, sources);
    add_far(job, cell, local);
    if (cell.leaf()) return finish(job, cell, local);
    for (const Index k : {cell.children, cell.children + 1}) {
      const Cell& child = job.tree.cells[k];
      if (child.first >= last_ || (child.leaf() ? child.first < first_ : child.last <= first_))
        continue;
      Series<double> moved;
      move(job.expansion, local, Tree::offset(child.center, cell.center), moved);
      visit(job, k, mark, moved);
    }
    waiting_.resize(mark);
  }

  IMPETUS_DETAIL_KERNEL static void move(const Expansion<Dim>& expansion,
                                         const Series<double>& from, const typename Tree::Point& by,
                                         Series<double>& to) {
    Series<double> powers;
    expansion.powers(by, powers.data());
    for (int n = 0; n < expansion.terms(); ++n)
      to[n] = expansion.contract(n, powers.data(), from.data(), 0.0);
  }

  /// Whether the first term that the series leaves out is small enough, both ways. A cell that is
  /// taken body by body has a `scale` of 0.
  static bool apart(const Job& job, const Cell& a, double scale, const Cell& b, double distance2) {
    const double r2 = distance2 + job.tree.softening2;
    const double reach = scale * a.radius + b.radius;
    if (!(reach * reach < job.opening * job.opening * r2 && r2 > 1e-60)) return false;
    const double inverse = 1 / std::sqrt(r2);
    const double angle_a = (scale * a.radius + b.spread) * inverse;
    const double angle_b = (b.radius + scale * a.spread) * inverse;
    double on_a = a.demand * b.charge;
    double on_b = b.demand * a.charge;
    for (int k = job.expansion.order(); k > 0; --k) {
      on_a *= angle_a;
      on_b *= angle_b;
    }
    return std::max(on_a, on_b) < r2;
  }

  IMPETUS_DETAIL_KERNEL void classify(const Job& job, Index target, std::size_t sources) {
    const auto& cells = job.tree.cells;
    const Cell& a = cells[target];
    open_.assign(waiting_.rbegin(), waiting_.rend() - static_cast<Index>(sources));
    far_.clear();
    split_.clear();
    near_.clear();
    const auto add_near = [&](const Cell& leaf) {
      if (near_.empty() || near_.back().last != leaf.first)
        near_.push_back({leaf.first, leaf.first});
      near_.back().last = leaf.last;
    };
    // Sources are met in the order of their slots, so neighboring leaves join into one run.
    while (!open_.empty()) {
      const Index source = open_.back();
      open_.pop_back();
      const Cell& b = cells[source];
      if (source == target) {
        if (a.leaf()) add_near(b);
        for (Index k = 0; k < 2 && !a.leaf(); ++k) waiting_.push_back(a.children + k);
        continue;
      }
      const bool a_larger = a.radius != b.radius ? a.radius > b.radius : target < source;
      const Cell& large = a_larger ? a : b;
      const Cell& small = a_larger ? b : a;
      double distance2 = 0;
      for (const double d : Tree::offset(a.center, b.center)) distance2 += d * d;
      if (apart(job, large, 1, small, distance2)) {
        far_.push_back(source);
      } else if (a.leaf() && b.leaf()) {
        add_near(b);
      } else if (large.leaf() && apart(job, large, 0, small,
                                       large.box.squared_gap(large.box.around(small.center)))) {
        split_.push_back(source);
      } else if (b.leaf() || (a_larger && !a.leaf())) {
        waiting_.push_back(source);
      } else {
        open_.push_back(b.children + 1);
        open_.push_back(b.children);
      }
    }
  }

  /// Adds to a cell's series the far cells, and the bodies of large leaves.
  IMPETUS_DETAIL_KERNEL void add_far(const Job& job, const Cell& cell,
                                     Series<double>& local) const {
    const auto& [tree, expansion, opening, fields] = job;
    Series<L> sums;
    Series<L> derivatives;
    std::fill_n(sums.begin(), expansion.terms(), L(0));
    for (std::size_t first = 0; first < far_.size(); first += L::size) {
      const int count = static_cast<int>(std::min<std::size_t>(L::size, far_.size() - first));
      std::array<const double*, L::size> moments;
      std::array<const Cell*, L::size> sources;
      for (int lane = 0; lane < L::size; ++lane) {
        const Index source = far_[first + std::min(lane, count - 1)];
        sources[lane] = &tree.cells[source];
        moments[lane] = lane < count ? tree.moments(source) : nothing.data();
      }
      Series<L> weights;
      for (int m = 0; m < expansion.moments(); ++m) {
        unroll<L::size>([&](auto lane) { lane_at(weights[m], lane) = moments[lane][m]; });
      }
      Lanes x;
      for_axes<Dim>([&](int axis) {
        x[axis] =
            cell.center[axis] - L::generate([&](int lane) { return sources[lane]->center[axis]; });
      });
      expansion.derivatives(x, job.tree.softening2, derivatives.data());
      expansion.translate(weights.data(), derivatives.data(), sums.data());
      if (!fields.potential.empty())
        sums[0] = expansion.contract(0, weights.data(), derivatives.data(), sums[0]);
    }
    for (std::size_t k = 0; k < split_.size() && !cell.leaf(); ++k) {
      tree.for_packs(tree.cells[split_[k]], [&](Index, Lanes x, L q) {
        for_axes<Dim>([&](int axis) { x[axis] = cell.center[axis] - x[axis]; });
        job.expansion.derivatives(x, job.tree.softening2, derivatives.data());
        for (int n = 0; n < job.expansion.terms(); ++n)
          sums[n] = mul_add(q, derivatives[n], sums[n]);
      });
    }
    for (int n = 0; n < expansion.terms(); ++n) local[n] += sum_of_lanes(sums[n]);
  }

  /// Gives a leaf's bodies its series, that of smaller cells, and the near leaves.
  IMPETUS_DETAIL_KERNEL void finish(const Job& job, const Cell& cell,
                                    const Series<double>& local) const {
    const Tree& tree = job.tree;
    const bool with_potential = !job.fields.potential.empty();
    tree.for_packs(cell, [&](Index slot, const Lanes& x, L) {
      Lanes gradient;
      gradient.fill(0);
      L potential = 0;
      Series<L> series;
      const auto from = [&](const Cell& center) {
        Lanes d;
        for_axes<Dim>([&](int axis) { d[axis] = x[axis] - center.center[axis]; });
        return d;
      };
      const auto add = [&](const auto* weights, const auto* terms) {
        if (with_potential) potential = job.expansion.contract(0, weights, terms, potential);
        for_axes<Dim>([&](int axis) {
          gradient[axis] = job.expansion.contract(1 + axis, weights, terms, gradient[axis]);
        });
      };
      job.expansion.powers(from(cell), series.data());
      add(series.data(), local.data());
      for (const Index k : split_) {
        job.expansion.derivatives(from(tree.cells[k]), tree.softening2, series.data());
        add(tree.moments(k), series.data());
      }
      for (const Run& run : near_) {
        add_direct<Dim>(tree, run.first, run.last, x, gradient);
        if (with_potential) potential += direct_potential(tree, run, slot, x);
      }
      const auto store = [&](const L& values, LazyVector<double, Dim>& to) {
        std::array<double, L::size> lanes;
        values.store(lanes.data());
        std::copy_n(lanes.begin(), std::min<Index>(L::size, cell.last - slot), to.begin() + slot);
      };
      for_axes<Dim>([&](int axis) { store(gradient[axis], job.fields.gradient[axis]); });
      if (with_potential) store(potential, job.fields.potential);
    });
  }

  static L direct_potential(const Tree& tree, const Run& source, Index slot, const Lanes& x) {
    L sum = 0;
    for (Index j = source.first; j < source.last; ++j) {
      if (tree.charge[j] == 0) continue;
      L r2 = tree.softening2;
      for_axes<Dim>([&](int axis) { r2 += pow(tree.position[axis][j] - x[axis], 2); });
      sum += select(Tree::lane_numbers() == L(j - slot), 0, tree.charge[j] / sqrt(r2));
    }
    return sum;
  }

  static constexpr Series<double> nothing{};

  Index first_ = 0;
  Index last_ = 0;
  LazyVector<Index, Dim> waiting_;  ///< a stack: the sources that each level leaves to its children
  // The sources of one cell.
  LazyVector<Index, Dim> open_, far_;
  std::vector<Run> near_;
  LazyVector<Index, Dim> split_;  ///< far only if the leaf of the two is taken body by body
};

}  // namespace impetus::detail
