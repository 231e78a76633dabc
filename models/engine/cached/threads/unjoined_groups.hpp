#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/cached/base/undo_log.hpp"
#include "engine/cached/threads/trailing_accesses.hpp"

namespace ctlpool::engine::cached {

/// The groups in which a thread has ended, and has not been joined since, if another could still
/// race with what it did. Such another is not alone. They are part of the state.
class UnjoinedGroups {
public:
  struct Entry {
    Address group;
    TrailingAccesses::Range accesses; // that the thread's end has released, to this group alone
  };

  explicit UnjoinedGroups(UndoLog& undo) : undo_(undo) {}

  [[nodiscard]] std::span<const Entry> all() const { return {groups_.data(), count_}; }
  [[nodiscard]] bool is_full() const { return count_ == groups_.size(); }
  [[nodiscard]] bool has(Address group) const { return place_of(group) != count_; }

  void add(Address group, TrailingAccesses::Range accesses) {
    if (has(group)) return;
    undo_.save(count_);
    undo_.save(groups_.at(count_));
    groups_.at(count_++) = {group, accesses};
  }

  void remove(Address group) {
    const std::size_t place = place_of(group);
    if (place == count_) return;
    undo_.save(count_);
    undo_.save(groups_[place]);
    groups_[place] = groups_[--count_];
  }

  void clear() {
    undo_.save(count_);
    count_ = 0;
  }

private:
  [[nodiscard]] std::size_t place_of(Address group) const {
    return static_cast<std::size_t>(std::ranges::find(all(), group, &Entry::group) - all().begin());
  }

  UndoLog& undo_;
  std::array<Entry, max_threads> groups_{};
  std::size_t count_ = 0;
};

} // namespace ctlpool::engine::cached
