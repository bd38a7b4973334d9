#pragma once

#include <exception>
#include <impetus/state/archive.hpp>
#include <tuple>

// What a force's `prepare` returns is its scratch. A simulation keeps one copy for its steps and
// one for samples. Scratch, or each part of a pair, tuple or array of it, may have any of these
// members:
// - `follow(steps)`: before a sample, comes to remember what the steps' copy does. Without it, what
//   a sample leaves there could change the rounding of the next one;
// - `archive(ar)`: lists what it remembers for a checkpoint, as `ar(its, members)`;
// - `reuse(old)`: after an edit, takes from the scratch that it replaces whatever is still valid.
// It
//   must not throw;
// - `conclude(failure)`: called as a call ends, with its `std::exception_ptr` or a null one.
namespace impetus::detail {

struct NoScratch {};

template <class Scratch>
inline constexpr int parts_of = -1;
template <class... Parts>
inline constexpr int parts_of<std::tuple<Parts...>> = sizeof...(Parts);
template <class A, class B>
inline constexpr int parts_of<std::pair<A, B>> = 2;

template <class Scratch>
inline constexpr bool is_array = false;
template <class Part, std::size_t Count>
inline constexpr bool is_array<std::array<Part, Count>> = true;

/// Calls `visit(part, the same part of the others...)` for each part that is not empty.
template <class Visit, class Scratch, class... Others>
void for_parts([[maybe_unused]] const Visit& visit, [[maybe_unused]] Scratch& scratch,
               [[maybe_unused]] Others&... others) {
  if constexpr (std::is_empty_v<Scratch>) {
    return;
  } else if constexpr (is_array<Scratch>) {
    for (std::size_t k = 0; k < scratch.size(); ++k) for_parts(visit, scratch[k], others[k]...);
  } else if constexpr (parts_of<Scratch> >= 0) {
    unroll<parts_of<Scratch>>(
        [&](auto i) { for_parts(visit, std::get<i>(scratch), std::get<i>(others)...); });
  } else {
    visit(scratch, others...);
  }
}

template <class Scratch>
void follow(Scratch& samples, Scratch& steps) {
  for_parts(
      [](auto& own, auto& other) {
        if constexpr (requires { own.follow(other); }) own.follow(other);
      },
      samples, steps);
}

template <class Scratch>
void archive(Scratch& scratch, Archive& ar) {
  for_parts(
      [&](auto& part) {
        if constexpr (requires { part.archive(ar); }) part.archive(ar);
      },
      scratch);
}

template <class Scratch>
void reuse(Scratch& fresh, Scratch& old) {
  for_parts(
      [](auto& own, auto& other) {
        if constexpr (requires { own.reuse(other); }) own.reuse(other);
      },
      fresh, old);
}

template <class Scratch>
void conclude(Scratch& scratch, const std::exception_ptr& failure) {
  for_parts(
      [&](auto& part) {
        if constexpr (requires { part.conclude(failure); }) part.conclude(failure);
      },
      scratch);
}

}  // namespace impetus::detail
