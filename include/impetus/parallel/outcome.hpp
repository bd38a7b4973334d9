#pragma once

#include <impetus/stepping/report.hpp>
#include <tuple>

namespace impetus {

/// How one member of an ensemble ended: with what was asked of it, or with an error.
template <class R>
struct Outcome {
  std::optional<R> result;  ///< empty after a failure
  std::string error;        ///< the message of that failure
  /// As in a `Report`, over the whole run. Both are 0 for a member that is a function.
  double tolerance = 0;
  double requested_tolerance = 0;

  bool ok() const { return result.has_value(); }
  /// Whether noise or rounding in the force put the requested tolerance out of reach.
  bool loosened() const { return tolerance > requested_tolerance; }

  /// The result. After a failure it throws `std::runtime_error`, with the member's message.
  const R& value() const {
    if (!result) throw std::runtime_error(error);
    return *result;
  }

  // `auto [result, error] = outcome` binds these two alone.
  template <std::size_t Part>
  auto& get() & {
    return std::get<Part>(std::tie(result, error));
  }
  template <std::size_t Part>
  auto& get() const& {
    return std::get<Part>(std::tie(result, error));
  }
  template <std::size_t Part>
  auto&& get() && {
    return std::move(get<Part>());
  }
};

namespace detail {

/// The message of the exception that is being handled.
inline std::string current_error() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return message("an exception of an unknown type was thrown.");
  }
}

template <class Member>
Outcome<std::invoke_result_t<const Member&, Index>> outcome_of(const Member& member, Index i) {
  try {
    return {member(i), {}};
  } catch (...) {
    return {std::nullopt, current_error()};
  }
}

}  // namespace detail
}  // namespace impetus

template <class R>
struct std::tuple_size<impetus::Outcome<R>> : std::integral_constant<std::size_t, 2> {};
template <std::size_t Part, class R>
struct std::tuple_element<Part, impetus::Outcome<R>>
    : std::tuple_element<Part, std::tuple<std::optional<R>, std::string>> {};
