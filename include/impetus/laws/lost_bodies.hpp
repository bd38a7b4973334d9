#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <impetus/numeric/config.hpp>
#include <limits>
#include <optional>
#include <vector>

// How a term that names bodies follows them through a `Renumbering`. Of a body that is removed it
// keeps the id, since an earlier state or a checkpoint may bring that back.
namespace impetus::detail {

/// For a term that names one body.
class LostBody {
 public:
  /// `body` is empty while it is removed.
  void follow(std::optional<Index>& body, const auto& renumbering) {
    if (body) id_ = renumbering.id(*body);
    if (id_) body = renumbering.find(*id_);
    if (body) id_.reset();
  }

 private:
  std::optional<std::int64_t> id_;
};

/// In place of the indices of an entry that has lost a body.
inline constexpr Index broken_index = std::numeric_limits<Index>::min();

/// For a list whose entries each name `Count` bodies.
template <std::size_t Count>
class LostEntries {
 public:
  using Bodies = std::array<Index, Count>;

  /// Renumbers an entry, or keeps it and returns false.
  bool follow(Bodies& bodies, Index place, const auto& renumbering) {
    Lost entry{place, {}};
    for (std::size_t k = 0; k < Count; ++k) entry.ids[k] = renumbering.id(bodies[k]);
    if (entry.find(bodies, renumbering)) return true;
    lost_.push_back(entry);
    return false;
  }

  /// Calls `restore(place, bodies)` for those whose bodies are all back.
  void recover(const auto& renumbering, const auto& restore) {
    std::erase_if(lost_, [&](const Lost& entry) {
      Bodies bodies{};
      const bool found = entry.find(bodies, renumbering);
      if (found) restore(entry.place, bodies);
      return found;
    });
  }

  /// Both, for a list in which an entry keeps its place while it is broken. One that an edit has
  /// put there meanwhile stays.
  template <class Entry, class Get, class Set>
  void renumber(std::vector<Entry>& list, const auto& renumbering, const Get& get, const Set& set) {
    for (Index place = 0; place < std::ssize(list); ++place) {
      Bodies bodies = get(list[place]);
      if (bodies[0] == broken_index) continue;
      if (!follow(bodies, place, renumbering)) bodies.fill(broken_index);
      set(list[place], bodies);
    }
    recover(renumbering, [&](Index place, const Bodies& bodies) {
      if (place < std::ssize(list) && get(list[place])[0] == broken_index) set(list[place], bodies);
    });
  }

  /// The same for entries that are nothing but their indices.
  template <class Entry>
  void renumber(std::vector<Entry>& list, const auto& renumbering) {
    renumber(
        list, renumbering, [](const Entry& entry) { return std::bit_cast<Bodies>(entry); },
        [](Entry& entry, const Bodies& bodies) { entry = std::bit_cast<Entry>(bodies); });
  }

 private:
  struct Lost {
    Index place;
    std::array<std::int64_t, Count> ids;

    bool find(Bodies& bodies, const auto& renumbering) const {
      for (std::size_t k = 0; k < Count; ++k) {
        const std::optional<Index> found = renumbering.find(ids[k]);
        if (!found) return false;
        bodies[k] = *found;
      }
      return true;
    }
  };

  std::vector<Lost> lost_;
};

}  // namespace impetus::detail
