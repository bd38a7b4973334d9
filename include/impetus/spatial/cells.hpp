#pragma once

#include <bit>
#include <impetus/numeric/threads.hpp>
#include <impetus/state/state.hpp>
#include <vector>

// The spatial search of neighbor lists and collisions.
namespace impetus::detail {

/// A box along the axes.
template <class T, int Dim>
struct Bounds {
  std::array<T, Dim> low, high;

  static Bounds around(const std::array<T, Dim>& point) { return {point, point}; }

  void include(const Bounds& other) {
    for_axes<Dim>([&](int axis) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    });
  }

  Bounds moved(const std::array<T, Dim>& by) const {
    Bounds result = *this;
    for_axes<Dim>([&](int axis) {
      result.low[axis] += by[axis];
      result.high[axis] += by[axis];
    });
    return result;
  }

  T side(int axis) const { return high[axis] - low[axis]; }

  int longest_axis() const {
    int longest = 0;
    for_axes<Dim>([&](int axis) { longest = side(axis) > side(longest) ? axis : longest; });
    return longest;
  }

  /// The square of the distance to another box: 0 if they meet.
  T squared_gap(const Bounds& other) const {
    T sum = 0;
    for_axes<Dim>([&](int axis) {
      const T gap = std::max<T>(low[axis] - other.high[axis], other.low[axis] - high[axis]);
      const T twice = gap + abs(gap);  // No branch, which could not be predicted.
      sum += twice * twice;
    });
    return sum / 4;
  }
};

/// As std::partition, but at an even pace: no branch depends on the test.
template <class Item, class Test>
Item* partition_evenly(Item* first, Item* last, Test test) {
  Item* edge = first;
  for (; first != last; ++first) {
    const bool goes = test(*first);
    std::swap(*first, *edge);
    edge += goes;
  }
  return edge;
}

/// Bodies sorted into cells of `Size` each, by halving their cloud again and again across its
/// longest axis. Empty space costs nothing, and a crowd gets smaller cells.
///
/// A body's place in that order is its slot. The result depends on the points alone.
template <class T, int Dim, int Size>
class Cells {
 public:
  using Box = Bounds<T, Dim>;
  using Point = std::array<T, Dim>;

  struct Item {
    Point point;
    Index body;
  };

  /// Scratch for `for_near`.
  using Frontier = std::array<LazyVector<std::uint32_t, Dim>, 2>;

  /// To be filled with finite points before `sort`. In a periodic box they must lie inside it.
  std::vector<Item> items;

  Index count() const { return (std::ssize(items) + Size - 1) / Size; }
  Index end_of(Index cell) const { return std::min((cell + 1) * Size, std::ssize(items)); }

  IMPETUS_DETAIL_NOINLINE void sort(int threads = 1) {
    const int shared = std::countr_zero(std::bit_floor(static_cast<unsigned>(threads)));
    for (int depth = 0; depth <= shared; ++depth) {
      in_parallel(1 << depth, [&](int branch) {
        Node node = root();
        for (int bit = 0; bit < depth; ++bit) node = node.half(branch >> bit & 1);
        split(node, depth == shared);
      });
    }
  }

  /// The box of a cell's points.
  Box span(Index cell) const { return span(cell, cell + 1); }

  /// Gives each cell the box `box_of(cell)`, which is what `for_near` compares.
  template <class BoxOf>
  void fit(const BoxOf& box_of) {
    boxes_.resize(2 * std::bit_ceil(static_cast<std::size_t>(count())));
    leaves_.resize(count());
    firsts_.assign(boxes_.size(), std::numeric_limits<Index>::max());
    if (!items.empty()) fit(root(), box_of);
  }

  /// The box that `fit` gave a cell.
  const Box& box(Index cell) const { return boxes_[leaves_[cell]]; }

  /// Calls `visit(shift)` for each multiple of the periods that moves `box` to within reach of
  /// some cell.
  template <class Visit>
  void for_images(const Box& box, const T& reach2, const Periods<T>& periods, Visit&& visit) const {
    std::array<int, 3> first{};
    std::array<int, 3> last{};
    for_axes<Dim>([&](int axis) {
      const auto far = [&](const T& gap) { return gap > 0 && gap * gap > reach2; };
      if (!(periods[axis] > 0)) return;
      first[axis] = far(boxes_[1].low[axis] - (box.high[axis] - periods[axis])) ? 0 : -1;
      last[axis] = far((box.low[axis] + periods[axis]) - boxes_[1].high[axis]) ? 0 : 1;
    });
    std::array<int, 3> n{};
    for (n[2] = first[2]; n[2] <= last[2]; ++n[2]) {
      for (n[1] = first[1]; n[1] <= last[1]; ++n[1]) {
        for (n[0] = first[0]; n[0] <= last[0]; ++n[0]) {
          Point shift;
          for_axes<Dim>([&](int axis) { shift[axis] = T(n[axis]) * periods[axis]; });
          visit(shift);
        }
      }
    }
  }

  /// Calls `visit(cell)`, in order, for the cells up to `last` that are within reach of `box`.
  /// It goes level by level, so that no test waits for the one before.
  template <class Visit>
  void for_near(const Box& box, const T& reach2, Index last, Frontier& frontier,
                Visit&& visit) const {
    auto& [level, below] = frontier;
    if (level.empty()) level.resize(1);
    level[0] = 1;
    std::size_t count = 1;
    for (std::size_t width = 1; width < firsts_.size() / 2; width *= 2) {
      if (below.size() < 2 * count) below.resize(2 * count);
      std::uint32_t* end = below.data();
      for (std::size_t k = 0; k < count; ++k) {
        for (const std::uint32_t half : {2 * level[k], 2 * level[k] + 1}) {
          *end = half;
          end += int{firsts_[half] <= last} & int{boxes_[half].squared_gap(box) <= reach2};
        }
      }
      count = end - below.data();
      level.swap(below);
    }
    for (std::size_t k = 0; k < count; ++k) visit(firsts_[level[k]]);
  }

 private:
  /// The cells from `first` up to `last`. The halves of node k are 2k and 2k + 1.
  struct Node {
    Index index, first, last;

    bool single() const { return last - first <= 1; }
    Index middle() const { return (first + last) >> 1; }
    Node half(int side) const {
      return side == 0 ? Node{2 * index, first, middle()} : Node{2 * index + 1, middle(), last};
    }
  };

  Node root() const { return {1, 0, count()}; }

  Box span(Index first, Index last) const {
    Box box = Box::around(items[first * Size].point);
    for (Index slot = first * Size + 1, end = end_of(last - 1); slot < end; ++slot) {
      box.include(Box::around(items[slot].point));
    }
    return box;
  }

  void split(const Node& node, bool onward) {
    if (node.single()) return;
    const int axis = span(node.first, node.last).longest_axis();
    select_below(items.data() + node.first * Size, items.data() + node.middle() * Size,
                 items.data() + end_of(node.last - 1), axis);
    for (int side = 0; side < 2 && onward; ++side) split(node.half(side), true);
  }

  /// As std::nth_element, but each round runs without a branch that depends on the points.
  static void select_below(Item* first, Item* const middle, Item* last, int axis) {
    const auto below = [&](const Item& a, const Item& b) { return a.point[axis] < b.point[axis]; };
    for (int round = 0; first < middle && middle < last; ++round) {
      if (round == 40) return std::nth_element(first, middle, last, below);
      const Index third = (last - first) / 3;
      const T a = first[third / 2].point[axis];
      const T b = first[third + third / 2].point[axis];
      const T pivot = std::clamp(last[-1 - third / 2].point[axis], std::min(a, b), std::max(a, b));
      Item* edge =
          partition_evenly(first, last, [&](const Item& x) { return x.point[axis] < pivot; });
      if (edge == first) {
        edge = partition_evenly(first, last, [&](const Item& x) { return x.point[axis] <= pivot; });
        if (edge >= middle) return;
      }
      (edge <= middle ? first : last) = edge;
    }
  }

  template <class BoxOf>
  const Box& fit(const Node& node, const BoxOf& box_of) {
    Box& box = boxes_[node.index];
    box = node.single() ? box_of(node.first) : fit(node.half(0), box_of);
    if (!node.single()) box.include(fit(node.half(1), box_of));
    firsts_[node.index] = node.first;
    if (node.single()) leaves_[node.first] = node.index;
    // A cell that ends a level early stands for its own first half.
    if (node.single() && 2 * node.index < std::ssize(boxes_)) {
      boxes_[2 * node.index] = box;
      firsts_[2 * node.index] = node.first;
    }
    return box;
  }

  // By node.
  std::vector<Box> boxes_;
  LazyVector<Index, Dim> firsts_;
  LazyVector<Index, Dim> leaves_;  ///< the node of each cell
};

}  // namespace impetus::detail
