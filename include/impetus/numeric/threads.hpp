#pragma once

#include <algorithm>
#include <exception>
#include <impetus/numeric/config.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace impetus::detail {

/// The threads for a job of `items`, of which it takes `each` to pay for waking one.
inline int threads_for([[maybe_unused]] Index items, [[maybe_unused]] Index each) {
#ifdef _OPENMP
  return items < 2 * each ? 1
                          : static_cast<int>(std::min<Index>(items / each, omp_get_max_threads()));
#else
  return 1;
#endif
}

/// Calls `work(part)` for each part, on as many threads. An exception is thrown once all are done.
template <class Work>
void in_parallel(int parts, const Work& work) {
  if (parts == 1) return work(0);
  std::exception_ptr failure;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(parts)
#endif
  for (int part = 0; part < parts; ++part) {
    try {
      work(part);
    } catch (...) {
#ifdef _OPENMP
#pragma omp critical(impetus_failure)
#endif
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `work(first, last)` for equal shares of `count` items.
template <class Work>
void in_shares(int parts, Index count, const Work& work) {
  in_parallel(parts, [&](int part) { work(count * part / parts, count * (part + 1) / parts); });
}

}  // namespace impetus::detail
