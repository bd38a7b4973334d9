#pragma once

#include <impetus/forces/bonds.hpp>
#include <impetus/spatial/cells.hpp>

namespace impetus::detail {

/// The pairs of bodies that may be within a cutoff, as the loops over neighbors share them.
///
/// Bodies are sorted into cells of one pack each. A body's row lists the earlier cells that hold a
/// body within the cutoff plus a skin, so it meets each of them by plain loads, and each pair is
/// met once (after Pall and Hess, Comput. Phys. Commun. 184 (2013) 2641). The list serves until a
/// body has moved by half the skin. It depends only on the positions at which it was made.
template <class T, int Dim>
class NeighborList {
  using Vectors = Field<T, Dim>;
  using L = typename Vectors::Element;
  using Sorted = View<Vectors, Properties<T, Dynamic>, true>;
  static constexpr int width = Vectors::width;
  static constexpr bool packed = width > 1;
  using Search = Cells<T, Dim, std::max(width, 4)>;
  using Point = typename Search::Point;
  static constexpr int blocks_in_cell = std::max(width, 4) / width;
  /// Below this many bodies for each, a thread costs more than it saves.
  static constexpr Index bodies_for_thread = 512;

 public:
  using Lanes = L;

  /// Refuses a cutoff that the box cannot hold. `name` is what the user called it.
  template <class P>
  NeighborList(const char* name, const P& properties, const T& cutoff, const T& skin,
               const std::vector<Bond>& excluded)
      : cutoff_(cutoff),
        skin_(min(skin, cutoff)),
        bodies_(properties.count),
        parts_(threads_for(bodies_, bodies_for_thread)) {
    require_positive(name, cutoff);
    require_non_negative("skin", skin);
    for (int axis = 0; axis < Dim; ++axis) {
      const T& period = properties.box[axis];
      if (!(period > 0)) continue;
      if (2 * cutoff > period) {
        refuse(name, " is ", cutoff, ", but must not exceed half of the periodic box, which is ",
               period, " long on axis ", axis, ".");
      }
      skin_ = min(skin_, T(period / 4));
    }
    for (const Bond& bond : excluded) {
      for (const Index end : {bond.a, bond.b}) require_body("an excluded pair", end, bodies_);
      excluded_.push_back({bond.a, bond.b});
      excluded_.push_back({bond.b, bond.a});
    }
    std::sort(excluded_.begin(), excluded_.end());
  }

  int parts() const { return static_cast<int>(parts_.size()); }
  Index size() const { return std::ssize(order_); }
  Index blocks() const { return (size() + width - 1) / width; }
  Index body(Index slot) const { return order_[slot]; }
  Index slot_of(Index body) const { return slots_[body]; }

  /// Takes the trial state of a view, and lists anew if need be. It fails if that is not finite.
  template <bool WithVelocities, class V>
  IMPETUS_DETAIL_NOINLINE bool update(const V& view) {
    const auto& q = Access::positions(view);
    if (!referenced_ || moved_far(q)) {
      if (!q.finite()) return false;
      if (!referenced_) reference_ = Vectors(bodies_);
      reference_.matrix(bodies_) = q.matrix(bodies_);
      referenced_ = true;
      listed_ = false;
    }
    if (!listed_) list(Access::properties(view), WithVelocities);
    time_ = view.time();
    in_shares(parts(), size(), [&](Index first, Index last) {
      for_axes<Dim>([&](int axis) {
        for (Index slot = first; slot < last; ++slot) {
          q_(slot, axis) = q(order_[slot], axis) - wraps_(slot, axis);
          if constexpr (WithVelocities)
            v_(slot, axis) = Access::velocities(view)(order_[slot], axis);
        }
      });
    });
    return true;
  }

  /// Runs a part of the list. `meet(a, b, r2, wanted, on_a, on_b)` takes one body and a block of
  /// them, and adds to the sums of both where `wanted` holds. `sums` has those of each block.
  template <std::size_t Count, class Meet>
  IMPETUS_DETAIL_KERNEL void run(int part, std::array<L, Count>* sums, const Meet meet) const {
    const Sorted view = sorted();
    const Entry* entry = parts_[part].entries.data();
    const L* limits = parts_[part].limits.data();
    for (const Row& row : parts_[part].rows) {
      Moving<L, Dim> a;
      read<L, false>(a, view, row.slot);
      for_axes<Dim>([&](int axis) { a.body.position.data()[axis] += shifts_[row.image][axis]; });
      std::array<L, Count> on_a;
      unroll<Count>([&](auto k) { on_a[k] = 0; });
      for (const Entry* const end = entry + row.entries; entry != end; ++entry) {
        Moving<L, Dim> b;
        read<L, packed>(b, view, entry->block);
        const L r2 = squared_distance(a, b);
        meet(a, b, r2, r2 < limits[entry->limit], on_a, sums[entry->block]);
      }
      const auto own = lane_numbers() == L(static_cast<T>(row.slot % width));
      unroll<Count>(
          [&](auto k) { sums[row.slot / width][k] += select(own, L(total(on_a[k])), L(0)); });
    }
  }

  /// Calls `visit(i, j)` for each pair of bodies within the cutoff.
  template <class Visit>
  void for_each_pair(Visit&& visit) const {
    for (const Part& part : parts_) {
      const Entry* entry = part.entries.data();
      for (const Row& row : part.rows) {
        for (const Entry* const end = entry + row.entries; entry != end; ++entry) {
          const auto near = squared_distances(row.slot, shifts_[row.image], entry->block) <
                            part.limits[entry->limit];
          for (int lane = 0; lane < width; ++lane) {
            if (holds_in_lane(near, lane))
              visit(body(Index{entry->block} * width + lane), body(row.slot));
          }
        }
      }
    }
  }

  /// Becomes a copy of another list, unless it is one.
  void follow(const NeighborList& other) {
    if (revision_ == followed_ && other.revision_ == followed_) return;
    *this = other;
    followed_ = revision_;
  }

  template <class Archive>
  void archive(Archive& ar) {
    ar.line("list");
    ar(referenced_);
    if (!referenced_) return;
    if (reference_.size() == 0) reference_ = Vectors(bodies_);
    ar(reference_);
  }

 private:
  struct Entry {
    std::uint32_t block;
    std::uint32_t limit;  ///< which pack of squared cutoffs applies
  };
  struct Row {
    Index slot;
    std::uint32_t image;
    std::uint32_t entries;
  };
  /// One thread's share.
  struct Part {
    std::vector<Row> rows;
    std::vector<Entry> entries;
    std::size_t used = 0;  ///< of the entries
    /// Zero in the lanes to leave out. Number k <= width keeps the first k lanes.
    std::vector<L> limits;
    std::vector<std::uint32_t> candidates;
    typename Search::Frontier frontier;
  };

  static L lane_numbers() {
    if constexpr (packed) {
      return L::generate([](int lane) { return lane; });
    } else {
      return 0;
    }
  }
  static T total(const L& x) {
    if constexpr (packed) {
      return sum_of_lanes(x);
    } else {
      return x;
    }
  }

  Sorted sorted() const { return {time_, q_, v_.size() > 0 ? v_ : q_, properties_}; }

  template <class S, bool Packed>
  IMPETUS_DETAIL_INLINE void read(Moving<S, Dim>& to, const Sorted& view, Index index) const {
    load<S, Packed>(to, view, index);
    Access::lanes(to.body).order = order_.data();
    Access::count(to.body) = bodies_;
  }

  IMPETUS_DETAIL_INLINE L squared_distances(Index slot, const Point& shift, Index block) const {
    const auto apart = make_vec<L, Dim>([&](int axis) {
      return L(L(T(q_(slot, axis) + shift[axis])) - detail::read<L>(q_, block, axis));
    });
    return dot(apart, apart);
  }

  template <class Positions>
  bool moved_far(const Positions& q) const {
    using E = typename Positions::Element;
    const E limit(T(skin_ * skin_ * T(0.249)));
    bool near = true;
    for (Index block = 0; block * Positions::width < bodies_; ++block) {
      const auto moved = difference(read_vec<E>(q, block), read_vec<E>(reference_, block));
      near &= all(dot(moved, moved) <= limit);
    }
    return !near;
  }

  template <class P>
  void list(const P& properties, bool with_velocities) {
    ++revision_;
    search_.items.clear();
    for (Index i = 0; i < bodies_; ++i) {
      if (!(properties.included(i) > 0)) continue;
      Point point;
      for_axes<Dim>([&](int axis) {
        point[axis] =
            reference_(i, axis) - whole_periods(reference_(i, axis), properties.box[axis]);
      });
      search_.items.push_back({point, i});
    }
    search_.sort(parts());
    search_.fit([&](Index cell) { return search_.span(cell); });
    if (order_.empty()) allocate(properties, with_velocities);
    in_shares(parts(), size(), [&](Index first, Index last) {
      for (Index slot = first; slot < last; ++slot) {
        const auto& [point, i] = search_.items[slot];
        order_[slot] = i;
        slots_[i] = slot;
        for_axes<Dim>([&](int axis) {
          q_(slot, axis) = point[axis];
          wraps_(slot, axis) = whole_periods(reference_(i, axis), properties.box[axis]);
        });
        properties_.mass(slot) = properties.mass(i);
        properties_.charge(slot) = properties.charge(i);
        properties_.radius(slot) = properties.radius(i);
      }
    });
    in_parallel(parts(), [&](int part) { list_part(part); });
    listed_ = true;
  }

  template <class P>
  void allocate(const P& properties, bool with_velocities) {
    const Index count = std::ssize(search_.items);
    order_.resize(count);
    slots_.resize(bodies_);
    q_ = wraps_ = Vectors(count);
    v_ = Vectors(with_velocities ? count : 0);
    properties_.mass = properties_.charge = properties_.radius = Field<T, 1>(count);
    properties_.count = count;
    properties_.box = properties.box;
    for (int image = 0; image < 27; ++image) {
      for_axes<Dim>([&](int axis) {
        shifts_[image][axis] = T(image / digit_of(axis) % 3 - 1) * properties.box[axis];
      });
    }
  }

  /// An image is numbered by its shifts, as digits in base 3.
  static int digit_of(int axis) { return axis == 0 ? 1 : axis == 1 ? 3 : 9; }

  IMPETUS_DETAIL_KERNEL void list_part(int index) {
    Part& part = parts_[index];
    part.rows.clear();
    part.used = 0;
    part.limits.clear();
    for (int kept = 0; kept <= width; ++kept) {
      part.limits.push_back(select(lane_numbers() < L(T(kept)), L(T(cutoff_ * cutoff_)), L(0)));
    }
    const T reach2 = (cutoff_ + skin_) * (cutoff_ + skin_) * T(1 + 16 * epsilon<T>);
    // Runs of cells are dealt out in turn, which shares out a crowd too.
    constexpr Index run = 32;
    for (Index first = index * run; first < search_.count(); first += parts() * run) {
      for (Index cell = first; cell < std::min(first + run, search_.count()); ++cell) {
        const auto box = search_.span(cell);
        search_.for_images(box, reach2, properties_.box, [&](const Point& shift) {
          part.candidates.clear();
          search_.for_near(box.moved(shift), reach2, cell, part.frontier, [&](Index other) {
            for (int k = 0; k < blocks_in_cell; ++k) {
              part.candidates.push_back(static_cast<std::uint32_t>(other * blocks_in_cell + k));
            }
          });
          if (!part.candidates.empty()) list_rows(part, cell, shift, reach2);
        });
      }
    }
  }

  void list_rows(Part& part, Index cell, const Point& shift, const T& reach2) {
    std::uint32_t image = 0;
    for_axes<Dim>([&](int axis) {
      image += (1 + int{shift[axis] > 0} - int{shift[axis] < 0}) * digit_of(axis);
    });
    const Index last = search_.end_of(cell);
    const std::size_t most = part.used + blocks_in_cell * width * part.candidates.size();
    if (part.entries.size() < most) part.entries.resize(most);
    for (Index slot = cell * blocks_in_cell * width; slot < last; ++slot) {
      const auto from =
          make_vec<L, Dim>([&](int axis) { return L(T(q_(slot, axis) + shift[axis])); });
      Entry* const begin = part.entries.data() + part.used;
      Entry* end = begin;
      const auto offer = [&, reach = L(reach2)](std::uint32_t block, Index kept) {
        const auto apart = difference(from, read_vec<L>(q_, block));
        *end = {block, static_cast<std::uint32_t>(kept)};
        end += int{any(dot(apart, apart) <= reach)};
      };
      const Index own = slot / width;
      auto next = part.candidates.cbegin();
      for (const auto stop = part.candidates.cend(); next != stop && *next < own; ++next)
        offer(*next, width);
      if (next != part.candidates.cend() && *next == own && slot % width > 0)
        offer(*next, slot % width);
      if (!excluded_.empty()) exclude(part, order_[slot], begin, end);
      if (end > begin) part.rows.push_back({slot, image, static_cast<std::uint32_t>(end - begin)});
      part.used += end - begin;
    }
  }

  void exclude(Part& part, Index body, Entry* begin, Entry* end) const {
    for (const auto& pair : std::ranges::equal_range(excluded_, body, {}, &Excluded::first)) {
      const Index slot = slots_[pair.second];
      Entry* const entry = std::ranges::find(begin, end, slot / width, &Entry::block);
      if (entry == end || order_[slot] != pair.second) continue;
      part.limits.push_back(select(lane_numbers() == L(static_cast<T>(slot % width)), L(0),
                                   part.limits[entry->limit]));
      entry->limit = static_cast<std::uint32_t>(part.limits.size() - 1);
    }
  }

  using Excluded = std::pair<Index, Index>;

  T cutoff_, skin_;
  Index bodies_;
  std::vector<Part> parts_;
  std::vector<Excluded> excluded_;  ///< each pair both ways round, in order

  Vectors reference_;  ///< by body: the positions for which the list holds
  bool referenced_ = false;
  bool listed_ = false;
  std::int64_t revision_ = 0;
  std::int64_t followed_ = -1;

  Search search_;
  std::vector<Index> order_;  ///< the body in each slot
  std::vector<Index> slots_;  ///< the reverse
  std::array<Point, 27> shifts_{};
  // By slot. A position is the real one less its `wraps_`, which brought it into the box.
  T time_ = 0;
  Vectors q_, v_, wraps_;
  Properties<T, Dynamic> properties_;
};

}  // namespace impetus::detail
