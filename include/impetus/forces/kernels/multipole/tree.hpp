#pragma once

#include <impetus/forces/kernels/multipole/expansion.hpp>
#include <impetus/spatial/cells.hpp>

namespace impetus::detail {

/// Sources in a binary tree, each cell with its moments. A cell is halved across the middle of its
/// longest side, so an outlier is split off at once.
///
/// Lengths and charges are scaled by powers of two to below 1, which keeps high powers in range.
template <int Dim>
class SourceTree {
 public:
  using L = Pack<double>;
  using Point = std::array<double, Dim>;

  struct Item {
    Point point;
    double charge;
    Index body;
  };

  struct Cell {
    Point center{};      ///< of the charges' magnitudes
    double radius = 0;   ///< to the farthest body
    double spread = 0;   ///< the radius that gives the first moment which is left out
    double charge = 0;   ///< the sum of magnitudes
    double demand = 0;   ///< how much an error of the field counts here, over the allowed one
    Index first = 0;     ///< of its slots
    Index last = 0;      ///< one past them
    Index children = 0;  ///< the first of two cells, or 0 in a leaf
    Bounds<double, Dim> box{};

    bool leaf() const { return children == 0; }
  };

  SourceTree(int order, Index leaf_size) : expansion(order), leaf_size_(leaf_size) {}

  /// Sorts `items`, which must be finite and not empty.
  IMPETUS_DETAIL_NOINLINE void build(double softening, int threads) {
    cells.assign(1, {.last = std::ssize(items)});
    split(0, 0);
    rescale(softening);
    moments_.assign(cells.size() * expansion.moments(), 0);
    in_parallel(threads, [&](int part) {
      for (Index k = part; k < std::ssize(cells); k += threads) measure(k);
    });
    for (Index k = std::ssize(cells) - 1; k >= 0; --k) {
      for (Index child = cells[k].children; !cells[k].leaf() && child < cells[k].children + 2;
           ++child) {
        expansion.add_moved(moments(child), offset(cells[k].center, cells[child].center),
                            &moments_[k * expansion.moments()]);
      }
    }
  }

  const double* moments(Index cell) const { return &moments_[cell * expansion.moments()]; }

  static Point offset(const Point& to, const Point& from) {
    Point d;
    for_axes<Dim>([&](int axis) { d[axis] = to[axis] - from[axis]; });
    return d;
  }

  static L lane_numbers() {
    return L::generate([](int lane) { return lane; });
  }

  /// Calls `visit(slot, positions, charges)` for a cell's bodies, a pack at a time. Lanes past its
  /// end repeat a body, without its charge.
  template <class Visit>
  IMPETUS_DETAIL_INLINE void for_packs(const Cell& cell, Visit&& visit) const {
    for (Index slot = cell.first; slot < cell.last; slot += L::size) {
      const auto real = lane_numbers() < L(cell.last - slot);
      std::array<L, Dim> x;
      for_axes<Dim>([&](int axis) {
        x[axis] = select(real, L::load(&position[axis][slot]), position[axis][slot]);
      });
      visit(slot, x, select(real, L::load(&charge[slot]), 0));
    }
  }

  Expansion<Dim> expansion;
  std::vector<Item> items;
  std::vector<Cell> cells;  ///< each before its children
  // By slot, scaled, and with a pack to spare.
  std::array<LazyVector<double, Dim>, Dim> position;
  LazyVector<double, Dim> charge;
  double softening2 = 0;
  double length_unit = 1;
  double charge_unit = 1;

 private:
  void split(Index k, int depth) {
    Item* const first = items.data() + cells[k].first;
    Item* const last = items.data() + cells[k].last;
    auto box = Bounds<double, Dim>::around(first->point);
    for (const Item* item = first; item != last; ++item) box.include(box.around(item->point));
    cells[k].box = box;
    if (last - first <= leaf_size_) return;
    const int axis = box.longest_axis();
    const double middle = box.low[axis] / 2 + box.high[axis] / 2;
    Item* edge =
        partition_evenly(first, last, [&](const Item& x) { return x.point[axis] < middle; });
    if (edge == first || edge == last || depth > 100) {
      edge = first + (last - first) / 2;
      std::nth_element(first, edge, last,
                       [&](const Item& a, const Item& b) { return a.point[axis] < b.point[axis]; });
    }
    const Index children = cells[k].children = std::ssize(cells);
    cells.push_back({.first = first - items.data(), .last = edge - items.data()});
    cells.push_back({.first = edge - items.data(), .last = last - items.data()});
    split(children, depth + 1);
    split(children + 1, depth + 1);
  }

  void rescale(double softening) {
    const auto unit_above = [](double size) {
      return std::ldexp(1.0, std::ilogb(std::clamp(size, 1e-300, 1e300)) + 1);
    };
    double largest = 0;
    for (const Item& item : items) largest = std::max(largest, std::abs(item.charge));
    charge_unit = unit_above(largest);
    const double size = std::max(softening, cells[0].box.side(cells[0].box.longest_axis()));
    length_unit = size > 0 ? unit_above(size) : 1;
    const double shrink = 1 / length_unit;
    softening2 = (softening * shrink) * (softening * shrink);
    charge.resize(items.size() + L::size + 1);
    for (auto& axis : position) axis.resize(charge.size());
    for (std::size_t slot = 0; slot < items.size(); ++slot) {
      charge[slot] = items[slot].charge / charge_unit;
      for_axes<Dim>([&](int axis) { position[axis][slot] = items[slot].point[axis] * shrink; });
    }
    for (Index k = std::ssize(cells) - 1; k >= 0; --k) {
      for_axes<Dim>([&](int axis) {
        cells[k].box.low[axis] *= shrink;
        cells[k].box.high[axis] *= shrink;
      });
      find_center(cells[k]);
    }
  }

  void find_center(Cell& cell) const {
    Point sum{};
    const auto add = [&](double weight, const auto& coordinate) {
      cell.charge += weight;
      for_axes<Dim>(
          [&](int axis) { sum[axis] += weight * (coordinate(axis) - cell.box.low[axis]); });
    };
    if (cell.leaf()) {
      for (Index slot = cell.first; slot < cell.last; ++slot) {
        add(std::abs(charge[slot]), [&](int axis) { return position[axis][slot]; });
      }
    } else {
      for (const Index k : {cell.children, cell.children + 1}) {
        add(cells[k].charge, [&](int axis) { return cells[k].center[axis]; });
      }
    }
    for_axes<Dim>([&](int axis) {
      cell.center[axis] = cell.box.low[axis] +
                          (cell.charge > 0 ? sum[axis] / cell.charge : cell.box.side(axis) / 2);
    });
  }

  /// Finds a cell's radii, and a leaf's moments.
  IMPETUS_DETAIL_KERNEL void measure(Index k) {
    Cell& cell = cells[k];
    const int half = (expansion.order() + 1) / 2;
    const int count = cell.leaf() ? expansion.moments() : 0;
    typename Expansion<Dim>::template Series<L> powers;
    typename Expansion<Dim>::template Series<L> sums;
    std::fill_n(sums.begin(), count, L(0));
    L farthest = 0;
    L moment = 0;
    for_packs(cell, [&](Index, std::array<L, Dim> x, L q) {
      L r2 = 0;
      for_axes<Dim>([&](int axis) {
        x[axis] = cell.center[axis] - x[axis];
        r2 = mul_add(x[axis], x[axis], r2);
      });
      farthest = max(farthest, r2);
      moment = mul_add(abs(q), pow(r2, half), moment);
      if (count > 0) expansion.powers(x, powers.data());
      for (int m = 0; m < count; ++m) sums[m] = mul_add(q, powers[m], sums[m]);
    });
    for (int m = 0; m < count; ++m) moments_[k * count + m] = sum_of_lanes(sums[m]);
    cell.radius = std::sqrt(largest_lane(farthest));
    if (cell.charge > 0) cell.spread = std::pow(sum_of_lanes(moment) / cell.charge, 0.5 / half);
  }

  Index leaf_size_;
  LazyVector<double, Dim> moments_;
};

}  // namespace impetus::detail
