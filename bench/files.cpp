// The time to read a frame with every digit, which should grow in proportion to its size.
#include <crowds.hpp>
#include <impetus/io/tables.hpp>

#include "costs.hpp"

using namespace impetus;

int main() {
  const std::filesystem::path path = "bodies.table";
  for (const int count : {100'000, 1'000'000}) {
    const auto state = crowds::plummer_sphere(count);
    const auto report = [&](const char* format, const auto& read) {
      const double seconds = least_seconds(3, read);
      std::printf("reading %s of %7d bodies: %.3f s, %.0f MB/s\n", format, count, seconds,
                  static_cast<double>(std::filesystem::file_size(path)) / seconds / 1e6);
    };
    CsvWriter{path, state}(state);
    report("CSV", [&] { read_csv<double, 3>(path); });
    XyzWriter{path, state}(state);
    report("XYZ", [&] { read_xyz<double, 3>(path); });
  }
  std::filesystem::remove(path);
}
