#pragma once

#include <impetus/contacts/geometry.hpp>

namespace impetus::detail {

/// For spheres on straight paths, the packs of others that each may meet. It sifts them a pack at a
/// time, and leaves the few that pass to exact arithmetic.
template <class T, int Dim>
class Vicinity {
  using List = ContactList<T, Dim>;
  using L = typename List::L;
  using Vector = Vec<T, Dim>;
  static constexpr int width = List::width;
  static constexpr int cell_size = List::cell_size;

 public:
  /// Lists the bodies whose spheres of radius `reach_of(i, spacing)` touch, where `spacing` is the
  /// size of a body's cell. Returns how many pairs that makes. Each body must then be `set`.
  template <class Positions, class Bodies, class ReachOf>
  Index list(const Positions& q, const Bodies& bodies, const ReachOf& reach_of) {
    list_.sort(q, bodies);
    Block empty;
    empty.x.fill(L(Limits<T>::quiet_NaN()));
    empty.v.fill(L(0));
    empty.since = empty.radius = 0;
    const Index cells = (list_.size() + cell_size - 1) / cell_size;
    blocks_.assign(cells * (cell_size / width), empty);
    mobile_.assign(blocks_.size(), L(0));
    // Until the bodies are set, a radius is a reach.
    const auto box_of = [&](Index i, const T& spacing) {
      const T reach = reach_of(i, spacing);
      const Index slot = list_.slot_of(i);
      set(i, read_vec<T>(q, i), Vector::Zero(), 0, reach);
      lane(mobile_[slot / width], slot) = bodies.mobile(i);
      Bounds<T, Dim> box;
      for_axes<Dim>([&](int axis) {
        box.low[axis] = q(i, axis) - reach;
        box.high[axis] = q(i, axis) + reach;
      });
      return box;
    };
    list_.enclose([&](Index i, const T& spacing) {
      return as_kernel<T>([&] { return box_of(i, spacing); });
    });
    pair_cells(cells);
    return as_kernel<T>([&] { return list_blocks(); });
  }

  /// Body i was at x at the time `since`.
  IMPETUS_DETAIL_INLINE void set(Index i, const Vector& x, const Vector& v, const T& since,
                                 const T& radius) {
    const Index slot = list_.slot_of(i);
    Block& block = blocks_[slot / width];
    for_axes<Dim>([&](int axis) {
      lane(block.x[axis], slot) = x[axis] - list_.wraps(slot, axis);
      lane(block.v[axis], slot) = v[axis];
    });
    lane(block.since, slot) = since;
    lane(block.radius, slot) = radius;
  }

  /// The bodies in an order that keeps neighbors together.
  const auto& order() const { return list_.order(); }

  /// Calls `visit(j, shift)` for each body that i may hit within a time from now, and for few
  /// others. Body i, moved by those periods, is what would. With `half`, it leaves out some pairs,
  /// but never from both of their ends.
  template <class Visit>
  IMPETUS_DETAIL_INLINE void for_threats(Index i, const T& now, const T& within, bool half,
                                         const Visit& visit) const {
    const Index slot = list_.slot_of(i);
    const Block& own = blocks_[slot / width];
    const auto v = make_vec<L, Dim>([&](int axis) { return L(lane(own.v[axis], slot)); });
    const L twice = T(within * T(2.01));
    for_blocks_near(
        slot, half, now, [&](const Entry& entry, const Vec<L, Dim>& apart, const L& touch) {
          const auto gain =
              make_vec<L, Dim>([&](int axis) { return L(blocks_[entry.block].v[axis] - v[axis]); });
          const L closing = dot(apart, gain);
          // Less than the squared distance over the squared touch, by more than their rounding.
          const L excess =
              dot(apart, apart) * L(1 - 64 * epsilon<T>) - touch * touch * L(1 + 0x1p-10);
          const auto found = closing > L(0) && excess <= twice * closing &&
                             excess * dot(gain, gain) <= closing * closing;
          if (!any(found)) return;
          const L flags = select(found, L(1), L(0));
          for (int k = 0; k < width; ++k) {
            if (!(lane(flags, k) > 0)) continue;
            const Index other = Index{entry.block} * width + k;
            visit(list_.order()[other], make_vec<T, Dim>([&](int axis) {
                    return T(list_.shift_of(entry.image)[axis] +
                             (list_.wraps(other, axis) - list_.wraps(slot, axis)));
                  }));
          }
        });
  }

  /// Whether a body that i can collide with, other than `but`, is now within a gap of it.
  IMPETUS_DETAIL_INLINE bool crowds(Index i, Index but, const T& now, const T& gap) const {
    const Index slot = list_.slot_of(i);
    const L mobile = lane(mobile_[slot / width], slot);
    bool crowded = false;
    for_blocks_near(
        slot, false, now, [&](const Entry& entry, const Vec<L, Dim>& apart, const L& touch) {
          const L reach = touch + L(gap);
          const L lanes = List::lane_numbers();
          const auto lane_of_slot = [&](Index of) { return L(T(of - Index{entry.block} * width)); };
          crowded |= any(dot(apart, apart) <= reach * reach && touch > L(0) &&
                         mobile + mobile_[entry.block] > L(0) && lanes != lane_of_slot(slot) &&
                         lanes != lane_of_slot(list_.slot_of(but)));
        });
    return crowded;
  }

 private:
  /// A pack of slots. Those past the last body are nowhere.
  struct Block {
    std::array<L, Dim> x, v;
    L since, radius;
  };
  /// A block or a cell, and the image in which a body meets it.
  struct Entry {
    std::uint32_t block, image;
  };

  /// A slot's entry in its block.
  static auto& lane(auto& x, Index slot) { return lane_at(x, slot % width); }

  /// Calls `visit(entry, apart, touch)` with the vectors from a block's bodies to that of a slot,
  /// and the sums of their radii.
  template <class Visit>
  IMPETUS_DETAIL_INLINE void for_blocks_near(Index slot, bool half, const T& now,
                                             const Visit& visit) const {
    const Block& own = blocks_[slot / width];
    const auto x = make_vec<T, Dim>([&](int axis) {
      return T(lane(own.x[axis], slot) + lane(own.v[axis], slot) * (now - lane(own.since, slot)));
    });
    const L radius = lane(own.radius, slot);
    const Entry* const end = entries_.data() + firsts_[2 * slot + (half ? 1 : 2)];
    for (const Entry* entry = entries_.data() + firsts_[2 * slot]; entry != end; ++entry) {
      const Block& block = blocks_[entry->block];
      const L back = block.since - L(now);
      const auto apart = make_vec<L, Dim>([&](int axis) {
        return mul_add(back, block.v[axis],
                       L(L(T(x[axis] + list_.shift_of(entry->image)[axis])) - block.x[axis]));
      });
      visit(*entry, apart, L(radius + block.radius));
    }
  }

  /// Sets `cells_` to the cells that meet each: those up to itself, and then the later ones.
  void pair_cells(Index cells) {
    cell_pairs_.clear();
    cell_firsts_.assign(2 * cells + 1, 0);
    list_.for_cells_that_meet([&](Index cell, std::uint32_t image, std::uint32_t other) {
      cell_pairs_.push_back({static_cast<std::uint32_t>(cell), other, image});
      ++cell_firsts_[2 * cell];
      cell_firsts_[2 * Index{other} + 1] += other != cell;
    });
    std::partial_sum(cell_firsts_.begin(), cell_firsts_.end(), cell_firsts_.begin());
    cells_.resize(cell_firsts_.back());
    for (const auto& [cell, other, image] : cell_pairs_) {
      cells_[--cell_firsts_[2 * Index{cell}]] = {other, image};
      if (other != cell)
        cells_[--cell_firsts_[2 * Index{other} + 1]] = {cell, List::opposite(image)};
    }
  }

  IMPETUS_DETAIL_INLINE Index list_blocks() {
    constexpr int blocks_in_cell = cell_size / width;
    firsts_.resize(2 * list_.size() + 1);
    std::size_t used = 0;
    L ends = 0;
    for (Index half = 0; half < 2 * list_.size(); ++half) {
      const Index slot = half / 2;
      const Index run = slot / cell_size * 2 + half % 2;
      const Entry* const first = cells_.data() + cell_firsts_[run];
      const Entry* const last = cells_.data() + cell_firsts_[run + 1];
      const std::size_t most = used + (last - first) * blocks_in_cell;
      if (entries_.size() < most) entries_.resize(2 * most);
      firsts_[half] = used;
      const Block& own = blocks_[slot / width];
      const auto x = make_vec<T, Dim>([&](int axis) { return lane(own.x[axis], slot); });
      const L reach = lane(own.radius, slot);
      Entry* end = entries_.data() + used;
      for (const Entry* cell = first; cell != last; ++cell) {
        const auto& shift = list_.shift_of(cell->image);
        const auto from = make_vec<L, Dim>([&](int axis) { return L(T(x[axis] + shift[axis])); });
        for (std::uint32_t k = 0; k < blocks_in_cell; ++k) {
          *end = {cell->block * blocks_in_cell + k, cell->image};
          const Block& block = blocks_[end->block];
          const auto apart =
              make_vec<L, Dim>([&](int axis) { return L(from[axis] - block.x[axis]); });
          const L touch = reach + block.radius;
          const auto near = dot(apart, apart) <= touch * touch;
          ends += select(near, L(1), L(0));
          end += int{any(near)};
        }
      }
      used = end - entries_.data();
    }
    firsts_.back() = used;
    return (static_cast<Index>(static_cast<double>(sum_of_lanes(ends))) - list_.size()) / 2;
  }

  List list_;
  std::vector<Block> blocks_;
  std::vector<L> mobile_;
  std::vector<Entry> entries_;
  LazyVector<std::size_t, Dim> firsts_;  ///< of both halves of each slot's entries
  // Scratch of a listing.
  LazyVector<std::array<std::uint32_t, 3>, Dim> cell_pairs_;
  std::vector<Entry> cells_;
  LazyVector<Index, Dim> cell_firsts_;
};

}  // namespace impetus::detail
