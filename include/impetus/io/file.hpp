#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

// All that files need of the operating system. Each failure is a `std::system_error` that names
// the file.
namespace impetus::detail {

inline bool is_terminal(std::FILE* stream) {
#ifdef _WIN32
  return _isatty(_fileno(stream)) != 0;
#else
  return isatty(fileno(stream)) != 0;
#endif
}

/// For messages. On Windows, `string()` may throw for a name outside the code page.
inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

class File {
 public:
  File(const std::filesystem::path& path, const char* mode)
      : name_(name_of(path)), stream_(open(path, mode)) {
    require(stream_ != nullptr, "open");
  }

  const std::string& name() const { return name_; }

  /// Hands the text to the system at once, so that a killed process loses none of it.
  void write(std::string_view text) {
    require(std::fwrite(text.data(), 1, text.size(), stream_.get()) == text.size() &&
                std::fflush(stream_.get()) == 0,
            "write");
  }

  /// Waits until what was written is on the disk.
  void sync() {
#ifdef _WIN32
    require(_commit(_fileno(stream_.get())) == 0, "write");
#else
    require(fsync(fileno(stream_.get())) == 0, "write");
#endif
  }

  /// Appends up to `count` bytes to `text`, and says whether there were that many.
  bool read(std::string& text, std::size_t count) {
    const std::size_t before = text.size();
    text.resize(before + count);
    text.resize(before + std::fread(&text[before], 1, count, stream_.get()));
    require(std::ferror(stream_.get()) == 0, "read");
    return text.size() == before + count;
  }

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  static std::FILE* open(const std::filesystem::path& path, std::string_view mode) {
    const std::filesystem::path::string_type native_mode(mode.begin(), mode.end());
#ifdef _WIN32
    return _wfopen(path.c_str(), native_mode.c_str());
#else
    return std::fopen(path.c_str(), native_mode.c_str());
#endif
  }

  void require(bool done, const char* action) const {
    if (done) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            std::string("impetus: cannot ") + action + " " + name_);
  }

  std::string name_;
  std::unique_ptr<std::FILE, Close> stream_;
};

/// Whenever the process dies, the file holds either all of its old content or all of the new. It
/// keeps its permissions, and a symbolic link to it stays one. A pipe or a device is simply
/// written.
inline void replace_file(std::filesystem::path path, std::string_view text) {
  namespace fs = std::filesystem;
  const fs::file_status old = fs::status(path);  // It throws for a loop of links.
  if (fs::exists(old) && !fs::is_regular_file(old)) return File(path, "wb").write(text);
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  const auto partial = fs::path(path) += ".partial";
  try {
    {
      File file(partial, "wb");
      if (fs::exists(old)) fs::permissions(partial, old.permissions());
      file.write(text);
      file.sync();
    }
    std::filesystem::rename(partial, path);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw;
  }
}

}  // namespace impetus::detail
