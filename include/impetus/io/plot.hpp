#pragma once

#include <impetus/numeric/errors.hpp>
#include <vector>

namespace impetus {

/// Numbers to plot: from braces, a `std::vector`, or an Eigen vector or array of any scalar.
class Values {
 public:
  Values() noexcept {}
  Values(std::initializer_list<double> numbers) : numbers_(numbers) {}
  template <detail::Number T>
  Values(const std::vector<T>& numbers) {
    for (const T& number : numbers) numbers_.push_back(static_cast<double>(number));
  }
  template <class Derived>
  Values(const Eigen::DenseBase<Derived>& numbers) {
    if (numbers.rows() != 1 && numbers.cols() != 1) {
      detail::refuse("values to plot are ", numbers.rows(), " by ", numbers.cols(),
                     ", but must be one column: use .col(axis).");
    }
    for (Index k = 0; k < numbers.size(); ++k) {
      numbers_.push_back(static_cast<double>(numbers.cols() == 1 ? numbers(k, 0) : numbers(0, k)));
    }
  }

  const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<double> numbers_;
};

enum class Style : std::uint8_t { line, scatter, line_and_scatter };

/// One curve. A point that is not finite, or not positive on a logarithmic axis, leaves a gap.
struct Series {
  std::string name = {};  ///< for the legend
  Values x = {};
  Values y = {};
  Style style = Style::line;
  Values time = {};  ///< of each point, for a cursor that follows a page's animation
};

struct Axis {
  std::string label = {};
  std::string unit = {};
  bool log = false;
  bool is_time = false;  ///< on x: its values serve as each series' `time`
};

struct Plot {
  std::string title = {};
  Axis x = {};
  Axis y = {};
  std::vector<Series> series = {};
};

/// The color of a plot's series k, as CSS writes it. The eight are distinct on white and on black,
/// and for most color-blind readers.
inline const char* series_color(std::size_t k) {
  constexpr std::array colors{"#2f7ed8", "#e8710a", "#1a9e77", "#d6457a",
                              "#8e6bd8", "#b8960b", "#2aa7bd", "#858b96"};
  return colors[k % colors.size()];
}

/// The x axis of most plots.
inline Axis time_axis(std::string unit = "s") {
  return {.label = "time", .unit = std::move(unit), .is_time = true};
}

}  // namespace impetus
