#pragma once

#include <impetus/io/archive.hpp>
#include <impetus/io/checkpoint_version_1.hpp>
#include <impetus/io/file.hpp>

// What a checkpoint has around its sections: a mark with the version, and a checksum.
namespace impetus::detail {

inline constexpr std::string_view checkpoint_mark = "impetus checkpoint";
inline constexpr int checkpoint_version = 2;

/// The CRC-32 of zip and PNG. Carriage returns are left out, so that line ends may be converted.
inline std::uint32_t checksum(std::string_view text) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        entries[byte] = (entries[byte] >> 1) ^ (entries[byte] % 2 * 0xEDB88320U);
    }
    return entries;
  }();
  std::uint32_t sum = ~0U;
  for (const char c : text) {
    if (c != '\r') sum = table[(sum ^ static_cast<unsigned char>(c)) & 0xFF] ^ (sum >> 8);
  }
  return ~sum;
}

inline void write_sections(const std::filesystem::path& path, std::string_view sections) {
  std::string text = joined(checkpoint_mark, ' ', checkpoint_version, sections, '\n');
  text += joined("checksum ", checksum(text), '\n');
  replace_file(path, text);
}

/// The sections of a file of any version, as the present version has them.
inline std::string read_sections(const std::filesystem::path& path) {
  const std::string name = name_of(path);
  File file(path, "rb");
  std::string text;
  file.read(text, checkpoint_mark.size());
  if (text != checkpoint_mark) {
    refuse_checkpoint(name, checkpoint_mark.starts_with(text)
                                ? "it is truncated."
                                : "it is not a checkpoint of impetus.");
  }
  while (file.read(text, 1 << 16)) {
  }
  constexpr std::string_view seal = "\nchecksum ";
  const std::size_t last = text.rfind(seal);
  if (last == std::string::npos || !text.ends_with('\n'))
    refuse_checkpoint(name, "it is truncated.");
  const auto number_at = [&](std::size_t at, auto& number) {
    return parse_number(std::string_view(text).substr(at, text.find_first_of("\r\n", at) - at),
                        number);
  };
  std::uint32_t saved = 0;
  if (!number_at(last + seal.size(), saved) ||
      saved != checksum(std::string_view(text).substr(0, last + 1)))
    refuse_checkpoint(name, "it is damaged: its checksum does not match.");

  int version = 0;
  if (!number_at(checkpoint_mark.size() + 1, version))
    refuse_checkpoint(name, "it is damaged: it has no version.");
  if (version < 1 || version > checkpoint_version) {
    refuse_checkpoint(name, "its format is version ", version,
                      ", but this release of impetus reads up to ", checkpoint_version, ".");
  }
  text.resize(last);
  text.erase(0, text.find('\n'));
  return version == 1 ? sections_from_version_1(text) : text;
}

}  // namespace impetus::detail
