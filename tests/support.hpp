#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <impetus/impetus.hpp>
#include <numbers>
#include <random>
#include <sstream>

using namespace impetus;
using std::numbers::pi;

using Space = State<double, 3>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// `TEST_CASE("..." * slow)` is left out without optimization, where it would take many seconds.
#ifdef __OPTIMIZE__
inline const doctest::skip slow(false);
#else
inline const doctest::skip slow(true);
#endif

/// How often the program has taken memory from the heap.
long allocations();

/// A right value and an absolute tolerance: `CHECK(x == near(1, 1e-9))`.
struct Near {
  double value;
  double tolerance;
  friend bool operator==(double found, const Near& right) {
    return std::abs(found - right.value) <= right.tolerance;
  }
  friend doctest::String toString(const Near& right) {
    return detail::message(right.value, " within ", right.tolerance).substr(9).c_str();
  }
};
inline Near near(double value, double tolerance) { return {value, tolerance}; }

/// The message of the `Error` that `action` throws, or a note that it threw none.
template <class Error = std::invalid_argument>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Checks that a statement throws `std::invalid_argument` with these words.
#define CHECK_REFUSED(words, ...)                               \
  do {                                                          \
    const std::string said = error_of([&] { __VA_ARGS__; });    \
    CHECK_MESSAGE(said.find(words) != std::string::npos, said); \
  } while (false)

/// An observer's function of one type for every use, so that each test does not compile a driver.
template <class S>
using Watcher = std::function<void(const S&)>;

/// A file for one test, which is gone afterwards.
struct ScratchFile {
  std::filesystem::path path = std::filesystem::temp_directory_path() /
                               ("impetus-" + std::to_string(std::random_device()()));

  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path.c_str()); }

  std::string read() const {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }
  void write(const std::string& text) const { std::ofstream(path, std::ios::binary) << text; }
};

inline bool holds(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// Bodies with unequal masses, charges and radii, about a unit apart.
template <class S>
S random_state(Index count, unsigned seed = 1) {
  using T = typename S::Value;
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit(-1, 1);
  const auto number = [&] { return static_cast<T>(unit(random)); };
  const auto vector = [&] { return S::Vector::NullaryExpr(number).eval(); };
  const auto size = static_cast<T>(std::cbrt(count));
  S state;
  for (Index i = 0; i < count; ++i) {
    state.add({2 + number(), size * vector(), vector(), number(), (2 + number()) / 10});
  }
  return state;
}
