#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

#include <impetus/forces/all_pairs.hpp>
#include <impetus/parallel/ensemble.hpp>
#include <impetus/parallel/ranks.hpp>
#include <impetus/parallel/transfer.hpp>

// Ensembles and all pairs over the ranks of MPI. Link `impetus::mpi`.
namespace impetus {
namespace detail {

/// Batches are dealt out in turn, and every rank gets every outcome.
template <class MakeJob>
auto run_on_ranks(const Ranks& ranks, const MakeJob& make_job, const EnsembleOptions& options) {
  const auto job = together(ranks, make_job, [](const auto& made) {
    return static_cast<std::uint32_t>(64 * made.size() + made.width());
  });
  const auto move_share = [&](auto& wire, auto& outcomes, int rank) {
    for (Index i = 0; i < job.size(); ++i) {
      if (i / job.width() % ranks.size() != rank) continue;
      transfer(wire, outcomes[i].result);
      transfer(wire, outcomes[i].error);
      transfer(wire, outcomes[i].tolerance);
      transfer(wire, outcomes[i].requested_tolerance);
    }
  };
  const auto run_share = [&] {
    auto outcomes =
        run_job(job, ranks.rank() == 0 ? options : EnsembleOptions{}, ranks.rank(), ranks.size());
    Sender sender;
    move_share(sender, outcomes, ranks.rank());
    return std::pair(std::move(outcomes), std::move(sender.bytes));
  };
  auto [outcomes, own] = together(ranks, run_share, [](const auto&) { return 0U; });
  for (int rank = 0; rank < ranks.size(); ++rank) {
    std::string other;
    broadcast(ranks, rank, rank == ranks.rank() ? own : other);
    Receiver receiver{other.data()};
    if (rank != ranks.rank()) move_share(receiver, outcomes, rank);
  }
  return outcomes;
}

/// The sums over all pairs, of which each rank and each of its threads does a part.
template <class Vectors>
struct RankSums : PairSums<Vectors> {
  using T = typename Vectors::Value;

  RankSums(const Ranks& among, PairSums<Vectors> own)
      : PairSums<Vectors>(std::move(own)), ranks(among) {}

  template <class Work>
  void gather(Work&& work, const T& time, const Vectors& positions) {
    if (alone) return PairSums<Vectors>::gather(work, time, positions);
    const auto own_part = [&] {
      PairSums<Vectors>::gather(
          [&](Vectors& sums, Index part, Index parts) {
            work(sums, ranks.rank() + part * ranks.size(), parts * ranks.size());
          },
          time, positions);
      return true;
    };
    const auto count = static_cast<int>(this->first.size() * Vectors::width);
    together(ranks, own_part, [&](bool) {
      double sum = static_cast<double>(time) + count;
      positions.for_each([&](Index e) { sum += static_cast<double>(sum_of_lanes(positions[e])); });
      return static_cast<std::uint32_t>(std::hash<double>{}(sum)) | 1U;
    });
    // One rank adds, so that all get the same bits.
    const auto type = std::same_as<T, float>    ? MPI_FLOAT
                      : std::same_as<T, double> ? MPI_DOUBLE
                                                : MPI_LONG_DOUBLE;
    T* const sums = &this->first(0);
    checked_mpi(MPI_Reduce(ranks.rank() == 0 ? MPI_IN_PLACE : sums, sums, count, type, MPI_SUM, 0,
                           ranks.communicator()));
    checked_mpi(MPI_Bcast(sums, count, type, 0, ranks.communicator()));
  }

  /// An observer may be on one rank only, so its samples must not wait for the others.
  void follow(const RankSums& /*steps*/) { alone = true; }

  /// Ends a call on all ranks alike.
  void conclude(const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const RankError&) {
      throw;
    } catch (...) {
      agree(ranks, 0, current_error());
    }
    agree(ranks, 0);
  }

  Ranks ranks;
  bool alone = false;
};

}  // namespace detail

/// `all_pairs`, split over ranks.
template <class Law>
struct AllPairsOnRanks : AllPairs<Law> {
  Ranks ranks;

  template <class T, int Dim>
  static constexpr ForceTraits traits = [] {
    ForceTraits of_one = AllPairs<Law>::template traits<T, Dim>;
    of_one.accepts_packs = false;
    return of_one;
  }();

  template <class T, int Dim, int N>
  auto prepare(const State<T, Dim, N>& state) const {
    return detail::RankSums<Field<T, Dim, N>>(ranks, AllPairs<Law>::prepare(state));
  }
};

/// `all_pairs(law)`, with each evaluation split over ranks. Each rank holds the whole state, and
/// takes the same steps.
template <class Law>
AllPairsOnRanks<Law> all_pairs(const Ranks& ranks, Law law) {
  return {all_pairs(std::move(law)), ranks};
}

/// `ensemble`, spread over ranks. Each rank gets all outcomes, and rank 0 shows the progress.
template <class Starts, detail::ForceOrSweep Forces, Stepper Options, class Times, class Read>
auto ensemble(const Ranks& ranks, const Starts& starts, const Forces& forces,
              const Options& stepper, const Times& times, const Read& read,
              const EnsembleOptions& options = {}) {
  return detail::run_on_ranks(
      ranks, [&] { return detail::RunJob(starts, forces, stepper, times, read); }, options);
}

template <std::invocable<Index> Member>
auto ensemble(const Ranks& ranks, Index count, const Member& member,
              const EnsembleOptions& options = {}) {
  return detail::run_on_ranks(
      ranks, [&] { return detail::FunctionJob<Member>{count, member}; }, options);
}

}  // namespace impetus

// It must come last.
#include <impetus/numeric/close_header.hpp>
