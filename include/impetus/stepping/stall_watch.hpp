#pragma once

#include <impetus/numeric/measure.hpp>
#include <impetus/state/archive.hpp>

namespace impetus::detail {

/// Tells from the lengths of the steps when the force should be probed. U is a `PerMember`.
///
/// A probe costs as much as a few steps. So one is made where the steps have collapsed, and
/// otherwise only now and then.
template <class U>
class StallWatch {
  using Flags = decltype(U() < U());

 public:
  /// Between probes, in tries. The longest makes a probe's 32 evaluations a two-hundredth of the
  /// cheapest method's, and the shortest a third.
  static constexpr int shortest_gap = 16;
  static constexpr int longest_gap = 1024;

  /// Counts a try at a step of this length, and says whether to measure the noise first.
  Flags is_due(const U& wanted, const Flags& trying) {
    wait_ = select(trying, U(wait_ - 1), wait_);
    tries_ = select(trying, U(tries_ + 1), tries_);
    mark_ = select(trying && follows_, max(mark_, wanted), mark_);
    return trying && (wait_ <= U(0) || collapse * wanted < mark_);
  }

  const U& probes() const { return probes_; }
  /// Whether the probe that was just made raised the noise.
  Flags found_noise() const { return wait_ == U(shortest_gap); }

  /// A collapse that noise does not explain, as at each periapsis, is not asked about again soon.
  /// Noise that was `raised` above what had been allowed for is likely to rise again.
  void note_probe(const U& wanted, const Flags& which, const Flags& noise_matters,
                  const Flags& raised) {
    const Flags renews = which && (noise_matters || wait_ <= U(0));
    follows_ = renews || (!which && follows_);
    gap_ = select(renews, select(raised, U(shortest_gap), min(U(4 * gap_), U(longest_gap))), gap_);
    wait_ = select(renews, gap_, wait_);
    mark_ = select(which, wanted, mark_);
    probes_ = select(which, U(probes_ + 1), probes_);
  }

  void note_step(const U& length, const Flags& good) {
    covered_ = select(good, U(covered_ + length), covered_);
  }

  /// After a long run of tries it gives the time that each has covered, and starts another run.
  /// Before that it gives infinity.
  U take_pace(const Flags& which) {
    const Flags full = which && tries_ >= U(longest_gap);
    const U pace =
        select(full, U(covered_ / max(tries_, U(1))), U(std::numeric_limits<double>::infinity()));
    tries_ = select(full, U(0), tries_);
    covered_ = select(full, U(0), covered_);
    return pace;
  }

  /// Whether another step may be forced across a jump. Steps that never recover mean chatter.
  bool may_cross(double length) {
    crossing_ = length;
    return ++crossings_ <= 16;
  }
  void note_recovery(double length) {
    if (length > collapse * crossing_) crossings_ = 0;
  }

  void archive(Archive& ar) {
    ar.line("stalls");
    ar(mark_, follows_, wait_, gap_, probes_, tries_, covered_, crossings_, crossing_);
  }

 private:
  static constexpr int collapse = 16;

  U mark_ = 0;                    ///< the length from which a collapse is counted
  Flags follows_ = U(0) == U(0);  ///< whether that grows with the steps
  U gap_ = longest_gap / 4.0;
  U wait_ = gap_;
  U probes_ = 0;
  U tries_ = 0;
  U covered_ = 0;
  int crossings_ = 0;
  double crossing_ = 0;  ///< the length of the last one
};

}  // namespace impetus::detail
