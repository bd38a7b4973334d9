#pragma once

#include <mpi.h>

#include <climits>
#include <impetus/parallel/outcome.hpp>

namespace impetus {

/// A failure on one rank, as every rank throws it.
class RankError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The processes of an MPI communicator. Each makes the same calls with the same arguments.
class Ranks {
 public:
  explicit Ranks(MPI_Comm communicator = MPI_COMM_WORLD) : communicator_(communicator) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0)
      detail::refuse("call MPI_Init_thread, with MPI_THREAD_FUNNELED, before making Ranks.");
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

 private:
  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

namespace detail {

/// For a communicator whose handler returns errors.
inline void checked_mpi(int code) {
  if (code != MPI_SUCCESS) throw RankError(message("an MPI call failed with code ", code, "."));
}

/// Gives all ranks the bytes of one.
inline void broadcast(const Ranks& ranks, int from, std::string& bytes) {
  std::uint64_t size = bytes.size();
  checked_mpi(MPI_Bcast(&size, 1, MPI_UINT64_T, from, ranks.communicator()));
  bytes.resize(size);
  for (std::uint64_t sent = 0; sent < size; sent += INT_MAX) {
    checked_mpi(MPI_Bcast(&bytes[sent],
                          static_cast<int>(std::min<std::uint64_t>(size - sent, INT_MAX)), MPI_BYTE,
                          from, ranks.communicator()));
  }
}

/// The start of every exchange, and all that a rank does after an error. So whatever the others
/// have come to, they meet here. All throw if one has an error, or if their fingerprints differ.
inline void agree(const Ranks& ranks, std::uint32_t fingerprint,
                  std::optional<std::string> error = std::nullopt) {
  std::array<std::int64_t, 3> least{error ? ranks.rank() : ranks.size(), fingerprint,
                                    -std::int64_t{fingerprint}};
  checked_mpi(
      MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, ranks.communicator()));
  if (least[0] < ranks.size()) {
    std::string text = error.value_or("");
    broadcast(ranks, static_cast<int>(least[0]), text);
    throw RankError(message("rank ", least[0], " failed: ", text));
  }
  if (least[1] != -least[2]) {
    throw RankError(
        message("the ranks are not doing the same. Each must make the same calls, with the same "
                "arguments, states and build."));
  }
}

/// Returns `work()` if that succeeds on all ranks, and otherwise throws on all.
template <class Work>
auto together(const Ranks& ranks, const Work& work, const auto& fingerprint) {
  std::optional<decltype(work())> result;
  try {
    result.emplace(work());
  } catch (...) {
    agree(ranks, 0, current_error());
  }
  agree(ranks, fingerprint(*result));
  return std::move(*result);
}

}  // namespace detail
}  // namespace impetus
