#pragma once

#include <impetus/stepping/roots/rounding.hpp>

namespace impetus::detail {

/// Takes more samples of a stretch, for the functions that five have left in doubt.
template <class S>
class Examination {
  using T = typename S::Value;
  using C = Time<T>;
  using Control = SamplingControl<T>;
  using Verdict = typename Control::Verdict;

 public:
  /// `state` is scratch.
  Examination(const std::vector<RootListener<S>*>& listeners, const Stretch<S>& stretch, S& state,
              Scatter& scatter)
      : listeners_(listeners),
        stretch_(stretch),
        length_(stretch.length()),
        state_(state),
        scatter_(scatter) {}

  /// Whether the ends of the stretch tell all.
  IMPETUS_DETAIL_NOINLINE bool passes() {
    if (stretch_.too_short(false)) return true;
    test_slopes();
    appeal();
    if (passes_) keep_pitch();
    if (passes_) for_doubtful([](const Function& function) { conclude(function); });
    return passes_;
  }

 private:
  struct Function {
    RootListener<S>& listener;
    std::size_t number;
    RootWatch<T>& watch;
    Control& control;

    T operator()(const S& state) const { return listener.value(number, state); }
  };

  template <class Visit>
  void for_doubtful(const Visit& visit) const {
    for (RootListener<S>* listener : listeners_) {
      for (std::size_t k = 0; k < listener->controls.size(); ++k) {
        if (listener->controls[k].verdict != Verdict::plain)
          visit(Function{*listener, k, listener->watches[k], listener->controls[k]});
      }
    }
  }

  bool rebounding(const Function& function) const {
    return function.watch.rebounding(stretch_.left.t, stretch_.step);
  }

  /// A quarter of the shortest stretches that a step's splits could give throughout.
  C least_pitch() const { return C(0.25 / Stretch<S>::most_splits) * stretch_.step; }

  void test_slopes() {
    for (const double part : {Control::offset, 1 - Control::offset}) {
      bool written = false;
      for_doubtful([&](const Function& function) {
        if (Control::beside(function.watch) != part) return;
        if (!std::exchange(written, true)) stretch_.write_part(part, state_);
        function.control.begin(function.watch, function(state_), length_, rebounding(function));
      });
    }
  }

  /// A function that has failed may yet pass as noise.
  IMPETUS_DETAIL_NOINLINE void appeal() {
    for_doubtful([&](const Function& function) {
      Control& control = function.control;
      if (!passes_ || control.passes() ||
          RoundingGauge<S>(function.listener, function.number, stretch_, state_, scatter_)
              .excuses()) {
        return;
      }
      passes_ = rebounding(function) && stretch_.too_short(true);
      control.calm = false;
      // A whole step that is a little too long says nothing of the next.
      if (control.verdict == Verdict::unresolved && length_ < stretch_.step)
        control.tighten(length_, least_pitch());
    });
  }

  /// Samples at gaps that are random, and no wider than any function's pitch.
  void keep_pitch() {
    const auto wants_more = [&](const Control& control) {
      return control.passes() && control.wants_more(length_);
    };
    C gap = length_;
    C growth = 1;
    for_doubtful([&](const Function& function) {
      if (!wants_more(function.control)) return;
      gap = min(gap, max(function.control.gap(length_), least_pitch()));
      growth = min(growth, function.control.growth());
    });
    if (gap == length_) return;
    const auto first_gap = static_cast<double>(gap / length_);
    for (double part = 0; passes_;) {
      part += (first_gap + static_cast<double>(growth) * part) * (1 - scatter_() / 4);
      if (part >= 1) break;
      stretch_.write_part(part, state_);
      bool fits = true;
      for_doubtful([&](const Function& function) {
        if (wants_more(function.control)) fits &= function.control.admits(part, function(state_));
      });
      if (!fits) appeal();
    }
  }

  /// Noise about zero sets the band within which nothing fires. That fades once the noise is gone.
  static void conclude(const Function& function) {
    Control& control = function.control;
    RootWatch<T>& watch = function.watch;
    const T level = 8 * control.noise;
    if (control.verdict == Verdict::noise && level > 0 && abs(control.fit.c[0]) <= level &&
        (!control.coarse || watch.side == 0) && watch.linger(level)) {
      control.lingers = true;
    } else if (control.lingers) {
      control.lingers = watch.band > 0;
      if (control.fit.c[0] != 0) watch.band *= T(0.875);
    }
    control.failed = false;
    control.calm = control.verdict == Verdict::smooth && !control.lingers;
  }

  const std::vector<RootListener<S>*>& listeners_;
  const Stretch<S>& stretch_;
  C length_;
  S& state_;
  Scatter& scatter_;
  bool passes_ = true;
};

}  // namespace impetus::detail
