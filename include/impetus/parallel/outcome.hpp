#pragma once

#include <impetus/stepping/report.hpp>

namespace impetus {

/// How one member of an ensemble ended: with what was asked of it, or with an error.
template <class R>
struct Outcome {
  std::optional<R> result;  ///< empty after a failure
  std::string error;        ///< the message of that failure

  bool ok() const { return result.has_value(); }

  /// The result. After a failure it throws `std::runtime_error`, with the member's message.
  const R& value() const {
    if (!result) throw std::runtime_error(error);
    return *result;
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
