#pragma once

#include <cstring>
#include <impetus/parallel/outcome.hpp>
#include <impetus/state/state.hpp>

// Results as bytes, between processes of one build.
namespace impetus::detail {

struct Sender {
  std::string bytes;
  void raw(const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
  }
};

struct Receiver {
  const char* next;
  void raw(void* data, std::size_t size) {
    std::memcpy(data, std::exchange(next, next + size), size);
  }
};

/// Writes `value` to a `Sender`, or sets it from a `Receiver`.
template <class Wire, class R>
void transfer(Wire& wire, R& value) {
  const auto shared = [&](auto number) {
    wire.raw(&number, sizeof number);
    return number;
  };
  if constexpr (std::is_trivially_copyable_v<R>) {
    wire.raw(&value, sizeof value);
  } else if constexpr (std::is_base_of_v<Eigen::PlainObjectBase<R>, R>) {
    const Index rows = shared(value.rows());
    value.resize(rows, shared(value.cols()));
    for (Index k = 0; k < value.size(); ++k) transfer(wire, value.data()[k]);
  } else if constexpr (requires { value.has_value(); }) {
    if (!shared(value.has_value())) return;
    if (!value) value.emplace();
    transfer(wire, *value);
  } else if constexpr (requires { value.resize(value.size()); }) {
    value.resize(shared(value.size()));
    for (auto&& item : value) {
      typename R::value_type copy = std::move(item);  // A vector of bool has no references.
      transfer(wire, copy);
      item = std::move(copy);
    }
  } else {
    static_assert(
        requires { std::tuple_size<R>::value; },
        "impetus: a result that crosses ranks is plain data, an Eigen matrix, a string, or a "
        "vector, array, pair, tuple or optional of those.");
    std::apply([&](auto&... parts) { (transfer(wire, parts), ...); }, value);
  }
}

}  // namespace impetus::detail
