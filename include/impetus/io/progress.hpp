#pragma once

#include <chrono>
#include <impetus/io/file.hpp>
#include <impetus/io/text.hpp>
#include <optional>

namespace impetus {

/// An observer that keeps one line of a terminal up to date: the fraction done, the simulated time
/// per second, and the time left. Where the stream is not a terminal it does nothing.
struct Progress {
  std::FILE* stream = stderr;
  double refresh = 0.2;  ///< seconds between updates; a shorter call shows nothing

  template <class C>
  class Watch {
    using Clock = std::chrono::steady_clock;

   public:
    Watch(const Progress& options, const C& begin, const C& end)
        : stream_(options.stream),
          refresh_(options.refresh),
          begin_(begin),
          end_(end),
          now_(begin) {
      if (detail::is_terminal(stream_)) next_ = begin;
    }
    Watch(Watch&&) noexcept = default;
    ~Watch() {
      if (shown_at_ > 0) std::fputc('\n', stream_);
    }

    const std::optional<C>& next() const { return next_; }

    template <class Step>
    void observe(const Step& step) {
      if (!next_ || !(step.reaches(*next_) || step.end() == end_)) return;
      const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
      // The next look comes after about a twentieth of an update, at the pace since the last one.
      const double stretch =
          std::min(2.0, refresh_ / 20 / (seconds - std::exchange(looked_at_, seconds) + 1e-9));
      next_ = step.end() + C(stretch) * (step.end() - std::exchange(now_, step.end()));
      if (now_ != begin_ && (seconds - shown_at_ >= refresh_ || (now_ == end_ && shown_at_ > 0)))
        show(seconds);
    }

   private:
    void show(double seconds) {
      using detail::rounded_text;
      shown_at_ = seconds;
      const double done = std::abs(static_cast<double>(now_ - begin_));
      const double left = std::abs(static_cast<double>(end_ - now_));
      std::string line = "t = " + rounded_text(static_cast<double>(now_), 6) + ", " +
                         rounded_text(done / seconds, 3) + " per second";
      if (std::isfinite(left)) {
        line = rounded_text(100 * done / (done + left), 1, std::chars_format::fixed) + "%, " +
               line + ", " + duration(left / done * seconds) + " left";
      }
      std::fprintf(stream_, "\r%-72s", line.c_str());
      std::fflush(stream_);
    }

    static std::string duration(double seconds) {
      const auto in = [&](double unit, int places) {
        return detail::rounded_text(seconds / unit, places, std::chars_format::fixed);
      };
      return seconds < 100    ? in(1, 0) + " s"
             : seconds < 6000 ? in(60, 0) + " min"
                              : in(3600, 1) + " h";
    }

    std::FILE* stream_;
    double refresh_;
    C begin_, end_, now_;
    std::optional<C> next_;
    Clock::time_point start_ = Clock::now();
    double looked_at_ = 0;
    double shown_at_ = 0;
  };

  template <class C>
  Watch<C> watch(const C& begin, const C& end) const {
    if (stream == nullptr) detail::refuse("Progress.stream is null.");
    detail::require_non_negative("Progress.refresh", refresh);
    return {*this, begin, end};
  }
};

}  // namespace impetus
