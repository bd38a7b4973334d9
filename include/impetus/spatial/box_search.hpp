#pragma once

#include <impetus/spatial/cells.hpp>

namespace impetus::detail {

/// Finds the pairs of bodies whose boxes meet, in O(N log N).
template <class T, int Dim>
class BoxSearch {
  static constexpr int cell_size = 8;

 public:
  using Box = Bounds<T, Dim>;
  using Point = std::array<T, Dim>;

  /// `box_of(i, spacing)` gives the box of body i, which holds its position. `spacing` is the size
  /// of a group of eight about it.
  template <class Vectors, class Bodies, class BoxOf>
  void enclose(const Vectors& q, const Bodies& bodies, const BoxOf& box_of) {
    periods_ = bodies.box;
    wraps_.resize(bodies.count);
    cells_.items.resize(bodies.count);
    for (Index i = 0; i < bodies.count; ++i) {
      cells_.items[i].body = i;
      for_axes<Dim>([&](int axis) {
        wraps_[i][axis] = -whole_periods(q(i, axis), periods_[axis]);
        cells_.items[i].point[axis] = q(i, axis) + wraps_[i][axis];
      });
    }
    cells_.sort();
    boxes_.resize(bodies.count);
    cells_.fit([&](Index cell) {
      Box all = cells_.span(cell);
      const T spacing = all.side(all.longest_axis());
      for (Index slot = cell * cell_size; slot < cells_.end_of(cell); ++slot) {
        const Index i = cells_.items[slot].body;
        all.include(boxes_[slot] = box_of(i, spacing).moved(wraps_[i]));
      }
      return all;
    });
  }

  /// Calls `visit(i, j, shift)` where the box of i, moved by those periods, meets that of j. Boxes
  /// must be no longer than a period. It stops soon after `visit` has returned false.
  template <class Visit>
  bool for_pairs(const Visit& visit) const {
    bool going = true;
    for (Index cell = 0; cell < cells_.count() && going; ++cell) {
      Box all = boxes_[cell * cell_size];
      for (Index slot = cell * cell_size; slot < cells_.end_of(cell); ++slot)
        all.include(boxes_[slot]);
      cells_.for_images(all, 0, periods_, [&](const Point& shift) {
        cells_.for_near(all.moved(shift), 0, cell, frontier_,
                        [&](Index other) { going &= meet(cell, shift, other, visit); });
      });
    }
    return going;
  }

 private:
  template <class Visit>
  bool meet(Index cell, const Point& shift, Index other, const Visit& visit) const {
    bool going = true;
    for (Index slot = cell * cell_size; slot < cells_.end_of(cell); ++slot) {
      const Box box = boxes_[slot].moved(shift);
      for (Index k = other * cell_size, end = std::min(slot, cells_.end_of(other)); k < end; ++k) {
        if (box.squared_gap(boxes_[k]) > 0) continue;
        const Index i = cells_.items[slot].body;
        const Index j = cells_.items[k].body;
        going &= visit(i, j, make_vec<T, Dim>([&](int axis) {
                         return T(shift[axis] + (wraps_[i][axis] - wraps_[j][axis]));
                       }));
      }
    }
    return going;
  }

  Cells<T, Dim, cell_size> cells_;
  std::vector<Box> boxes_;    ///< by slot
  std::vector<Point> wraps_;  ///< by body: what brings it into the periodic box
  Periods<T> periods_{};
  mutable typename Cells<T, Dim, cell_size>::Frontier frontier_;
};

}  // namespace impetus::detail
