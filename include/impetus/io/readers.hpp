#pragma once

#include <impetus/io/csv_reader.hpp>
#include <impetus/io/xyz_reader.hpp>

// States from CSV and XYZ files. docs/reading.md says what those may hold. A file that cannot be
// opened throws `std::system_error`, and one that cannot be understood `ReadError`.
namespace impetus {

/// All of a file.
template <class S>
struct StateFile {
  std::vector<S> states;            ///< one for each frame, and at least one
  SpeciesNames names;               ///< by species
  std::vector<FrameExtras> extras;  ///< by frame
};

namespace detail {

/// Reads a file frame by frame, in the memory of one.
template <template <class> class Frames, class S>
class FrameReader {
 public:
  explicit FrameReader(const std::filesystem::path& path, const ReadOptions& options = {})
      : frames_(std::make_unique<Frames<S>>(path, options)) {}

  /// The next frame, or nothing at the end. After an error it throws that again.
  std::optional<S> next() {
    if (failure_) std::rethrow_exception(failure_);
    try {
      std::optional<S> state = frames_->next();
      if (!state && !started_) frames_->builder.lines.fail("the file ends before its first frame.");
      started_ = true;
      return state;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  /// Of the species so far.
  const SpeciesNames& names() const { return frames_->builder.species.names; }
  /// Of the last frame.
  const FrameExtras& extras() const { return frames_->builder.extras; }

 private:
  std::unique_ptr<Frames<S>> frames_;  ///< It refers to its own text, and so must not move.
  std::exception_ptr failure_;
  bool started_ = false;
};

template <template <class> class Frames, class S>
StateFile<S> read_whole(FrameReader<Frames, S> reader) {
  StateFile<S> file;
  while (std::optional<S> state = reader.next()) {
    file.states.push_back(std::move(*state));
    file.extras.push_back(reader.extras());
  }
  file.names = reader.names();
  return file;
}

}  // namespace detail

template <Scalar T, int Dim, int N = Dynamic>
using CsvReader = detail::FrameReader<detail::CsvFrames, State<T, Dim, N>>;
template <Scalar T, int Dim, int N = Dynamic>
using XyzReader = detail::FrameReader<detail::XyzFrames, State<T, Dim, N>>;

/// Reads a table with a row for each body, and any of the columns that a `CsvWriter` writes.
template <Scalar T, int Dim, int N = Dynamic>
StateFile<State<T, Dim, N>> read_csv(const std::filesystem::path& path,
                                     const ReadOptions& options = {}) {
  return detail::read_whole(CsvReader<T, Dim, N>(path, options));
}

/// Reads plain or extended XYZ.
template <Scalar T, int Dim, int N = Dynamic>
StateFile<State<T, Dim, N>> read_xyz(const std::filesystem::path& path,
                                     const ReadOptions& options = {}) {
  return detail::read_whole(XyzReader<T, Dim, N>(path, options));
}

}  // namespace impetus
