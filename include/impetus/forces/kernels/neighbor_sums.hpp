#pragma once

#include <impetus/forces/kernels/neighbor_list.hpp>

namespace impetus::detail {

/// A law as a kernel keeps it. A small one is copied, so that its parameters stay in registers.
template <class Law>
struct Held {
  std::conditional_t<std::is_trivially_copy_constructible_v<Law> && sizeof(Law) <= 64, Law,
                     const Law&>
      law;
};

/// Accelerates body i by a law's result.
template <class Law, class V, class Out>
IMPETUS_DETAIL_INLINE void add_response(const Law& law, const V& view, Out& out, Index i,
                                        const typename V::Vector& result) {
  add_scaled(Access::sums(out), i,
             response<typename V::Value, false>(law, Access::properties(view), i), result);
}

/// A list, and each thread's sums of `Count` numbers for each body.
template <class T, int Dim, std::size_t Count>
struct NeighborSums {
  using List = NeighborList<T, Dim>;
  using Sums = std::array<typename List::Lanes, Count>;

  static constexpr Index width = Field<T, Dim>::width;

  explicit NeighborSums(List empty) : list(std::move(empty)), parts(list.parts()) {}

  /// Runs the list at the trial state of a view, and calls `use(i, sums)` with the totals of each
  /// free body. They are added in order, so that they do not depend on timing.
  template <bool WithVelocities, class V, class Out, class Meet, class Use>
  IMPETUS_DETAIL_NOINLINE void gather(const V& view, Out& out, const Meet& meet, const Use& use) {
    if (!list.template update<WithVelocities>(view)) {
      Access::sums(out)(0) = Limits<T>::quiet_NaN();
      return;
    }
    in_parallel(list.parts(), [&](int part) {
      Sums zeros;
      zeros.fill(0);
      parts[part].assign(list.blocks(), zeros);
      list.run(part, parts[part].data(), meet);
    });
    in_shares(list.parts(), view.size(), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        if (!(Access::properties(view).mobile(i) > 0)) continue;
        const auto slot = static_cast<std::size_t>(list.slot_of(i));
        std::array<T, Count> own{};
        for (const auto& part : parts) {
          const T* numbers = reinterpret_cast<const T*>(part[slot / width].data()) + slot % width;
          unroll<Count>([&](auto k) { own[k] += numbers[k * width]; });
        }
        use(i, own);
      }
    });
  }

  void follow(const NeighborSums& other) { list.follow(other.list); }
  void archive(auto& ar) { list.archive(ar); }

  List list;
  std::vector<std::vector<Sums>> parts;
};

}  // namespace impetus::detail
