#pragma once

#include <impetus/io/plot.hpp>
#include <impetus/io/text.hpp>

namespace impetus::detail {

/// Maps one axis of a plot to pixels, and chooses its ticks.
class Scale {
 public:
  struct Tick {
    double pixel;
    std::string label;
  };

  explicit Scale(bool log) : log_(log) {}

  bool shows(double value) const { return std::abs(value) < 1e307 && (!log_ || value > 0); }

  void include(double value) {
    low_ = std::min(low_, flat(value));
    high_ = std::max(high_, flat(value));
  }

  /// Fixes the range, with a margin, between two pixels.
  void fit(double from, double to, double margin) {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    double pad = std::max(margin * (high_ - low_), 2e-15 * size);
    if (high_ - low_ < 1e-300) pad = log_ || size < 1e-300 ? 1 : size / 10;
    low_ -= pad;
    high_ += pad;
    from_ = from;
    to_ = to;
  }

  double pixel(double value) const { return place(flat(value)); }

  /// What the labels leave out, where the range is narrow beside its values.
  double offset() const {
    if (log_ || std::min(std::abs(low_), std::abs(high_)) < 1e4 * (high_ - low_)) return 0;
    const double unit = std::pow(10, std::ceil(std::log10(high_ - low_)));
    return std::round((low_ + high_) / 2 / unit) * unit;
  }

  std::vector<Tick> ticks() const {
    std::vector<Tick> found;
    if (log_ && high_ - low_ >= 2.2) {
      for (const double power : multiples(low_, high_, std::max(1.0, step(high_ - low_)))) {
        found.push_back({place(power), power_of_ten(power)});
      }
    } else if (log_ && high_ - low_ >= 1) {
      for (const double power : multiples(low_ - 1, high_, 1)) {
        for (const double factor : {1, 2, 5}) {
          const double value = factor * std::pow(10, power);
          if (flat(value) >= low_ && flat(value) <= high_)
            found.push_back({pixel(value), label(value, 3)});
        }
      }
    } else {
      const double shift = offset();
      const double low = log_ ? std::pow(10, low_) : low_ - shift;
      const double high = log_ ? std::pow(10, high_) : high_ - shift;
      for (const double value : multiples(low, high, step(high - low))) {
        found.push_back(
            {log_ ? pixel(value) : from_ + (to_ - from_) * ((value - low) / (high - low)),
             label(value, log_ ? 9 : 6)});
      }
    }
    return found;
  }

  /// For the player: whether it is logarithmic, its range, and its pixels.
  std::string json() const {
    return json_list(std::array{log_ ? 1.0 : 0.0, low_, high_, from_, to_}, exact_text<double>);
  }

 private:
  double flat(double value) const { return log_ ? std::log10(value) : value; }
  double place(double flat_value) const {
    return from_ + (to_ - from_) * ((flat_value - low_) / (high_ - low_));
  }

  /// 1, 2 or 5 times a power of ten, for three to seven ticks.
  static double step(double span) {
    const double unit = std::pow(10, std::floor(std::log10(span / 7)));
    for (const double factor : {1, 2, 5}) {
      if (span <= 7 * factor * unit) return factor * unit;
    }
    return 10 * unit;
  }

  static std::vector<double> multiples(double low, double high, double unit) {
    std::vector<double> found;
    const double first = std::ceil(low / unit - 1e-6);
    for (int k = 0; k < 10 && (first + k - 1e-6) * unit <= high; ++k)
      found.push_back((first + k) * unit + 0.0);
    return found;
  }

  static std::string label(double value, int digits) {
    const double size = std::abs(value);
    if (size == 0 || (size >= 1e-3 && size < 1e5)) return rounded_text(value, std::max(digits, 6));
    const std::string text = rounded_text(value, digits - 1, std::chars_format::scientific);
    const auto e = text.find('e');
    return text.substr(0, text.find_last_not_of('.', text.find_last_not_of('0', e - 1)) + 1) + "e" +
           std::to_string(std::stoi(text.substr(e + 1)));
  }

  static std::string power_of_ten(double power) {
    return "10<tspan dy=\"-5\" font-size=\"9\">" + rounded_text(power, 6) + "</tspan>";
  }

  bool log_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -low_;
  double from_ = 0;
  double to_ = 1;
};

}  // namespace impetus::detail
