#pragma once

#include <impetus/numeric/math.hpp>
#include <utility>

// What lets one loop body serve a pack and a plain number alike.
namespace impetus::detail {

/// How many values of T a loop can treat at once. It is 1 when T is a pack already.
template <class T>
inline constexpr int lanes = Register<T>::size;

template <class T>
struct WideType {
  using Type = T;
};
template <class T>
  requires(lanes<T> > 1)
struct WideType<T> {
  using Type = Pack<T>;
};
/// A pack of T where one has several lanes, and otherwise T.
template <class T>
using Wide = typename WideType<T>::Type;

template <class S>
inline constexpr int lane_count = 1;
template <class S>
  requires is_pack<S>
inline constexpr int lane_count<S> = S::size;

template <class S>
Lane<S> lane_of(const S& x, [[maybe_unused]] int lane) {
  if constexpr (is_pack<S>) {
    return x[lane];
  } else {
    return x;
  }
}

/// The same lane where it lies in memory, so that it can be set without a load of the whole pack.
template <class S>
IMPETUS_DETAIL_INLINE auto& lane_at(S& x, Index lane) {
  using T = Lane<std::remove_const_t<S>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<S>, const T, T>*>(&x)[lane];
}

/// Calls `body(std::integral_constant<int, i>{})` for i from 0 to Count - 1.
template <int Count, class Body>
IMPETUS_HD IMPETUS_DETAIL_INLINE constexpr void unroll(Body&& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

/// Calls `body(axis)` for each axis, without a loop.
template <int Dim, class Body>
IMPETUS_HD IMPETUS_DETAIL_INLINE void for_axes(Body&& body) {
  body(0);
  if constexpr (Dim > 1) body(1);
  if constexpr (Dim > 2) body(2);
}

/// Whether the processor computes with T itself, or with its one derivative too. Inlining other
/// arithmetic into a kernel gains nothing, and can exhaust the compiler's memory.
template <class T>
concept Native = std::floating_point<Lane<T>> ||
                 (std::floating_point<Base<T>> && std::same_as<T, Dual<Base<T>, 1>>);

template <class Body>
IMPETUS_DETAIL_KERNEL auto flattened(const Body& body) {
  return body();
}

/// Calls `body()`, as a kernel where that pays for T.
template <class T, class Body>
IMPETUS_DETAIL_INLINE auto as_kernel(const Body& body) {
  if constexpr (Native<T>) {
    return flattened(body);
  } else {
    return body();
  }
}

/// rotations<T>[ring][shift] takes lane (l + shift) % ring to lane l.
template <class T>
alignas(64) inline constexpr auto rotations = [] {
  constexpr int width = lanes<T>;
  std::array<std::array<LaneOrder<T>, width>, width + 1> table{};
  for (int ring = 1; ring <= width; ++ring) {
    for (int shift = 0; shift < ring; ++shift) {
      for (int lane = 0; lane < width; ++lane) table[ring][shift][lane] = (lane + shift) % ring;
    }
  }
  return table;
}();

/// Turns the first `ring` lanes by `shift` < `ring` places. Further lanes repeat them.
template <class S>
IMPETUS_DETAIL_INLINE S rotate(const S& x, [[maybe_unused]] int ring, [[maybe_unused]] int shift) {
  if constexpr (is_bundle<S>) {
    return S::generate([&](int lane) { return x[(lane + shift) % ring]; });
  } else if constexpr (is_pack<S>) {
    return PackKernels::permute(x, rotations<Lane<S>>[ring][shift]);
  } else {
    return x;
  }
}

/// One lane's value in every lane.
template <class T>
IMPETUS_DETAIL_INLINE Pack<T> spread(const Pack<T>& x, int lane) {
  return PackKernels::spread(x, lane);
}

template <class S>
IMPETUS_DETAIL_INLINE Lane<S> sum_of_lanes(const S& x) {
  if constexpr (is_pack<S>) {
    return PackKernels::sum(x);
  } else {
    return x;
  }
}

template <class S>
IMPETUS_DETAIL_INLINE double largest_lane(S x) {
  constexpr int width = lane_count<S>;
  if constexpr (width > 8) x = max(x, rotate(x, width, 8));
  if constexpr (width > 4) x = max(x, rotate(x, width, 4));
  if constexpr (width > 2) x = max(x, rotate(x, width, 2));
  if constexpr (width > 1) x = max(x, rotate(x, width, 1));
  return static_cast<double>(lane_of(x, 0));
}

}  // namespace impetus::detail
