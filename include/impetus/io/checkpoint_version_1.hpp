#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace impetus::detail {

/// Version 1 has the lines of version 2 in a fixed order, without sections. This sorts them in.
/// A line that it does not know stays where it is, for the reader to judge.
inline std::string sections_from_version_1(std::string_view text) {
  /// Splits off the first `count` words.
  const auto take_words = [](std::string_view& words, int count) {
    std::size_t end = 0;
    for (int k = 0; k < count; ++k) end = std::min(words.find(' ', end + 1), words.size());
    const std::string_view taken = words.substr(0, end);
    words.remove_prefix(end);
    return taken;
  };

  std::string sorted;
  std::string events;
  std::string control;
  bool listed = false;
  const auto add = [](std::string& to, const char* opening, std::string_view words) {
    to.append(opening).append(words);
  };
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    std::string_view rest = line;
    const std::string_view keyword = take_words(rest, 1);

    if (keyword == "scalar") {
      add(sorted, "\n[set-up]\nscalar's precision:", rest);
    } else if (keyword == "dimensions") {
      add(sorted, "\nnumber of dimensions:", rest);
    } else if (keyword == "stepper") {
      add(sorted, "\nstepper:", rest);
    } else if (keyword == "state") {
      add(sorted, "\n[state]\n", line);
    } else if (keyword == "collisions") {
      if (rest != " none") add(sorted, "\n[collisions]\nrule for collisions:", rest);
    } else if (keyword == "force") {
      add(sorted, "\n[force]\naccelerations", rest);
    } else if (keyword == "breakpoints") {
      add(sorted, "\n[breakpoints]\n", line);
    } else if (keyword == "events") {
      if (rest != " []") add(events, "\n[events]\nlist of events:", rest);
    } else if (keyword == "event") {
      add(events, "\n", line);
    } else if (keyword == "direction") {
      add(sorted, "\n[last-call]\n", line);
    } else if (keyword == "method") {
      add(sorted, "\n[method]\norder", rest);
    } else if (keyword == "pace") {
      add(control, "\n[step-control]\ntolerance", take_words(rest, 1));
      add(control, "\nnoise", rest);
    } else if (keyword == "step") {
      // Without a fixed step, the controller's history follows the clock's four numbers.
      add(sorted, "\n[clock]\nstep", take_words(rest, control.empty() ? 5 : 4));
      // Its first five numbers are scales of the whole system. Those of each body start afresh.
      take_words(rest, 5);
      if (!rest.empty()) add(control, "\nhistory", rest);
    } else if (keyword == "accelerations") {
      add(sorted, "\n[memory]\n", line);
    } else if (keyword == "list") {
      add(sorted, listed ? "\n" : "\n[scratch]\n", line);
      listed = true;
    } else if (!line.empty()) {
      add(sorted, "\n", line);
    }
  }
  return sorted.append(events).append(control);
}

}  // namespace impetus::detail
