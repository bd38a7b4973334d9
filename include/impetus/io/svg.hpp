#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <impetus/io/file.hpp>
#include <impetus/io/scale.hpp>
#include <optional>

namespace impetus {
namespace detail {

/// A plot, laid out. Pages and SVG files hold the same drawing.
class Figure {
 public:
  explicit Figure(const Plot& plot) : plot_(plot), x_(plot.x.log), y_(plot.y.log) {
    for (const Series& series : plot.series) {
      const auto& x = series.x.numbers();
      const auto& y = series.y.numbers();
      const std::size_t times = series.time.numbers().size();
      if (x.size() != y.size() || (times != 0 && times != x.size())) {
        refuse("series \"", series.name, "\" has ", x.size(), " x, ", y.size(), " y and ", times,
               " time values, but needs as many of each, or no times.");
      }
      for (std::size_t k = 0; k < x.size(); ++k) {
        if (shows(series, k) || (plot.x.is_time && x_.shows(x[k]))) x_.include(x[k]);
        if (shows(series, k)) y_.include(y[k]);
      }
      kept_.push_back(thin(series, most_drawn));
      thinned_ = thinned_ || x.size() > most_drawn;
    }
    x_.fit(left, right, plot.x.is_time ? 0 : 0.04);
    y_.fit(bottom, top, 0.05);
  }

  std::string svg() const {
    double height = bottom + 48;
    std::string body = text(left, 19, "start", markup_text(plot_.title),
                            fitted(plot_.title, width - left, 15) + " font-weight=\"600\"") +
                       "<g class=\"axes\">\n" + axes() + "</g>\n";
    for (std::size_t s = 0; s < plot_.series.size(); ++s)
      body.append("<g class=\"series\">\n").append(curve(s)).append("</g>\n");
    body += legend(height);
    if (thinned_)
      body +=
          text(left, (height += 16) - 6, "start", "Long series are thinned.", " font-size=\"10\"");
    return "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 " + at(width) + " " +
           at(height) + "\" width=\"" + at(width) + "\" role=\"img\" aria-label=\"" +
           markup_text(plot_.title) +
           "\" font-family=\"system-ui, sans-serif\" font-size=\"12.5\" color=\"#20242c\">\n"
           "<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n" +
           body + "</svg>\n";
  }

  /// What the player needs to zoom, for hovering and for the cursor.
  std::string json() const {
    const auto of_series = [&](const Series& series) {
      const std::vector<std::size_t> kept = thin(series, most_held);
      const auto list = [&](const Values& values) {
        std::vector<double> numbers(values.numbers().empty() ? 0 : kept.size());
        for (std::size_t k = 0; k < numbers.size(); ++k)
          numbers[k] = shows(series, kept[k]) ? values.numbers()[kept[k]] : unset;
        return json_binary<double>(numbers);
      };
      return "{\"name\":" + json_text(series.name) +
             ",\"style\":" + json_text(series.style == Style::scatter ? "scatter" : "line") +
             ",\"x\":" + list(series.x) + ",\"y\":" + list(series.y) +
             ",\"time\":" + list(series.time) + "}";
    };
    const auto of_axis = [](const Axis& axis, const Scale& scale) {
      return "{\"label\":" + json_text(axis.label) + ",\"unit\":" + json_text(axis.unit) +
             ",\"isTime\":" + (axis.is_time ? "true" : "false") + ",\"scale\":" + scale.json() +
             "}";
    };
    return "{\"x\":" + of_axis(plot_.x, x_) + ",\"y\":" + of_axis(plot_.y, y_) +
           ",\"series\":" + json_list(plot_.series, of_series) + "}";
  }

 private:
  static constexpr double width = 480;
  static constexpr double left = 72;
  static constexpr double right = width - 18;
  static constexpr double top = 32;
  static constexpr double bottom = 262;
  /// Of a series' points. A page holds more than it draws at once, and shows them as it zooms in.
  static constexpr std::size_t most_drawn = 20'000;
  static constexpr std::size_t most_held = 100'000;

  bool shows(const Series& series, std::size_t k) const {
    return x_.shows(series.x.numbers()[k]) && y_.shows(series.y.numbers()[k]);
  }

  /// The points to draw. Of each run of a long line, the lowest, the highest and a gap stay.
  std::vector<std::size_t> thin(const Series& series, std::size_t most) const {
    const auto& y = series.y.numbers();
    const std::size_t run =
        y.size() <= most ? 1 : (series.style == Style::scatter ? 1 : 2) * y.size() / most + 1;
    std::vector<std::size_t> kept;
    for (std::size_t first = 0; first < y.size(); first += run) {
      std::size_t low = first;
      std::size_t high = first;
      std::optional<std::size_t> gap;
      if (!shows(series, first)) gap = first;
      for (std::size_t k = first + 1;
           k < std::min(first + run, y.size()) && series.style != Style::scatter; ++k) {
        if (!shows(series, k)) gap = k;
        if (gap == k) continue;
        if (y[k] < y[low] || !shows(series, low)) low = k;
        if (y[k] > y[high] || !shows(series, high)) high = k;
      }
      std::array chosen{low, high, gap.value_or(low)};
      std::ranges::sort(chosen);
      std::ranges::unique_copy(chosen, std::back_inserter(kept));
    }
    return kept;
  }

  static std::string at(double pixel) { return rounded_text(pixel, 4); }

  static std::string text(double x, double y, const char* anchor, const std::string& markup,
                          const std::string& more = "") {
    return "<text x=\"" + at(x) + "\" y=\"" + at(y) + "\" text-anchor=\"" + anchor +
           "\" fill=\"currentColor\"" + more + ">" + markup + "</text>\n";
  }

  /// The attribute that makes a text fit into `room` pixels. A character is about 0.6 of the font's
  /// size wide.
  static std::string fitted(std::string_view content, double room, double size = 12.5) {
    const auto starts_character = [](char c) { return static_cast<unsigned char>(c) >> 6 != 2; };
    const auto characters = static_cast<double>(std::ranges::count_if(content, starts_character));
    return " font-size=\"" + at(std::min(size, room / (0.6 * characters))) + '"';
  }

  static std::string path(const std::string& data, const char* color, double thickness,
                          double opacity = 1) {
    return "<path d=\"" + data + "\" fill=\"none\" stroke=\"" + color + "\" stroke-width=\"" +
           at(thickness) + "\" opacity=\"" + at(opacity) +
           "\" stroke-linecap=\"round\" stroke-linejoin=\"round\"/>\n";
  }

  static std::string caption(const Axis& axis, const Scale& scale) {
    const double offset = scale.offset();
    const std::string shift =
        offset == 0 ? "" : (offset > 0 ? " - " : " + ") + rounded_text(std::abs(offset), 15);
    return with_unit(axis.label + shift, axis.unit);
  }

  std::string axes() const {
    std::string grid;
    std::string labels;
    // A power of ten is short, whatever its markup.
    const auto within = [](const std::string& label, double room) {
      return fitted(label.substr(0, label.find('<')), room);
    };
    const auto across = x_.ticks();
    double pitch = right - left;
    for (std::size_t k = 1; k < across.size(); ++k)
      pitch = std::min(pitch, across[k].pixel - across[k - 1].pixel);
    for (const auto& [pixel, label] : across) {
      grid += 'M' + at(pixel) + " " + at(top) + "V" + at(bottom);
      labels += text(pixel, bottom + 18, "middle", label,
                     within(label, std::min(pitch - 4, 2 * (width - pixel))));
    }
    for (const auto& [pixel, label] : y_.ticks()) {
      grid += 'M' + at(left) + " " + at(pixel) + "H" + at(right);
      labels += text(left - 6, pixel + 4, "end", label, within(label, left - 25));
    }
    const std::string below = caption(plot_.x, x_);
    const std::string beside = caption(plot_.y, y_);
    return path(grid, "currentColor", 1, 0.12) +
           path('M' + at(left) + " " + at(top) + "V" + at(bottom) + "H" + at(right), "currentColor",
                1, 0.6) +
           labels +
           text((left + right) / 2, bottom + 38, "middle", markup_text(below),
                fitted(below, right - left)) +
           text(-(top + bottom) / 2, 15, "middle", markup_text(beside),
                fitted(beside, bottom) + " transform=\"rotate(-90)\"");
  }

  std::string curve(std::size_t s) const {
    const Series& series = plot_.series[s];
    std::string line;
    std::string dots;
    bool joined = false;
    for (const std::size_t k : kept_[s]) {
      const bool from_last = std::exchange(joined, shows(series, k));
      if (!joined) continue;
      const std::string point =
          at(x_.pixel(series.x.numbers()[k])) + " " + at(y_.pixel(series.y.numbers()[k]));
      line += from_last ? 'L' + point : 'M' + point + "h0";
      dots += 'M' + point + "h0";
    }
    const char* color = series_color(s);
    const double dot = series.style != Style::scatter ? 3.5 : kept_[s].size() > 500 ? 1.5 : 6;
    return (series.style != Style::scatter ? path(line, color, 1.5) : "") +
           (series.style != Style::line ? path(dots, color, dot) : "");
  }

  /// Rows of names under the axes, which add to `height`.
  std::string legend(double& height) const {
    std::string entries;
    double x = width;
    for (std::size_t s = 0; s < plot_.series.size(); ++s) {
      const Series& series = plot_.series[s];
      if (series.name.empty()) continue;
      const double room = 34 + 7.5 * static_cast<double>(series.name.size());
      if (x + room > width) {
        x = left;
        height += 19;
      }
      const bool dot = series.style == Style::scatter;
      append(entries, {"<g class=\"entry\" data-series=\"", s, "\">\n"});
      entries += path('M' + at(dot ? x + 7 : x) + " " + at(height - 13) + (dot ? "h0" : "h14"),
                      series_color(s), dot ? 7 : 3) +
                 text(x + 20, height - 9, "start", markup_text(series.name),
                      fitted(series.name, width - x - 20)) +
                 "</g>\n";
      x += room;
    }
    return entries;
  }

  const Plot& plot_;
  Scale x_, y_;
  std::vector<std::vector<std::size_t>> kept_;
  bool thinned_ = false;
};

}  // namespace detail

/// The plot as a page shows it, on white.
inline void write_svg(const std::filesystem::path& path, const Plot& plot) {
  detail::replace_file(path, detail::Figure(plot).svg());
}

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
