#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <chrono>
#include <functional>
#include <impetus/io/file.hpp>
#include <impetus/io/text.hpp>
#include <memory>
#include <optional>

namespace impetus {
namespace detail {

/// A line of a terminal that is written again and again.
class ProgressLine {
  using Clock = std::chrono::steady_clock;

 public:
  ProgressLine(std::FILE* stream, double refresh) : stream_(stream), refresh_(refresh) {
    if (stream == nullptr) refuse("Progress.stream is null.");
    require_non_negative("Progress.refresh", refresh);
  }
  ProgressLine(ProgressLine&&) noexcept = default;
  ~ProgressLine() { close(); }

  bool visible() const { return is_terminal(stream_); }
  double refresh() const { return refresh_; }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Shows `position()` and the pace, if an update is due. `left` may be infinite.
  template <class Position>
  void update(double done, double left, const Position& position) {
    const double now = seconds();
    if (done == 0 || !(now - shown_at_ >= refresh_ || (left == 0 && shown_at_ > 0))) return;
    shown_at_ = now;
    std::string line = position() + ", " + rounded_text(done / now, 3) + " per second";
    if (std::isfinite(left)) {
      line = rounded_text(100 * done / (done + left), 1, std::chars_format::fixed) + "%, " + line +
             ", " + duration(left / done * now) + " left";
    }
    std::fprintf(stream_, "\r%-72s", line.c_str());
    std::fflush(stream_);
  }

  void close() {
    if (std::exchange(shown_at_, 0) > 0) std::fputc('\n', stream_);
  }
  void restart() { start_ = Clock::now(); }

 private:
  static std::string duration(double seconds) {
    const auto in = [&](double unit, int places) {
      return rounded_text(seconds / unit, places, std::chars_format::fixed);
    };
    return seconds < 100    ? in(1, 0) + " s"
           : seconds < 6000 ? in(60, 0) + " min"
                            : in(3600, 1) + " h";
  }

  std::FILE* stream_;
  double refresh_;
  Clock::time_point start_ = Clock::now();
  double shown_at_ = 0;
};

}  // namespace detail

/// An observer that keeps one line of a terminal up to date: the fraction done, the simulated time
/// per second, and the time left. It also serves as an ensemble's `progress`. Where the stream is
/// not a terminal it does nothing.
struct Progress {
  std::FILE* stream = stderr;
  double refresh = 0.2;  ///< seconds between updates; a shorter call shows nothing

  template <class C>
  class Watch {
   public:
    Watch(const Progress& options, const C& begin, const C& end)
        : line_(options.stream, options.refresh), begin_(begin), end_(end), now_(begin) {
      if (line_.visible()) next_ = begin;
    }

    const std::optional<C>& next() const { return next_; }

    template <class Step>
    void observe(const Step& step) {
      if (!next_ || !(step.reaches(*next_) || step.end() == end_)) return;
      const double seconds = line_.seconds();
      // The next look comes after about a twentieth of an update, at the pace since the last one.
      const double stretch = std::min(
          2.0, line_.refresh() / 20 / (seconds - std::exchange(looked_at_, seconds) + 1e-9));
      next_ = step.end() + C(stretch) * (step.end() - std::exchange(now_, step.end()));
      line_.update(std::abs(static_cast<double>(now_ - begin_)),
                   std::abs(static_cast<double>(end_ - now_)),
                   [&] { return "t = " + detail::rounded_text(static_cast<double>(now_), 6); });
    }

   private:
    detail::ProgressLine line_;
    C begin_, end_, now_;
    std::optional<C> next_;
    double looked_at_ = 0;
  };

  template <class C>
  Watch<C> watch(const C& begin, const C& end) const {
    return {*this, begin, end};
  }

  operator std::function<void(Index, Index)>() const {
    const auto line = std::make_shared<detail::ProgressLine>(stream, refresh);
    if (!line->visible()) return {};
    return [line](Index done, Index total) {
      if (done == 0) line->restart();
      line->update(static_cast<double>(done), static_cast<double>(total - done), [&] {
        return std::to_string(done) + " of " + std::to_string(total) + " members";
      });
      if (done == total) line->close();
    };
  }
};

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
