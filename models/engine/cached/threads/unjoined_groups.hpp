#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/cached/base/undo_log.hpp"

namespace ctlpool::engine::cached {

/// The groups in which a thread has ended right after it used shared memory, and has not been
/// joined since. Another thread could still race with that use, so it is not alone. They are part
/// of the state.
class UnjoinedGroups {
public:
  explicit UnjoinedGroups(UndoLog& undo) : undo_(undo) {}

  [[nodiscard]] std::span<const Address> all() const { return {groups_.data(), count_}; }
  [[nodiscard]] bool is_full() const { return count_ == groups_.size(); }

  void add(Address group) {
    if (std::ranges::find(all(), group) != all().end()) return;
    undo_.save(count_);
    undo_.save(groups_.at(count_));
    groups_.at(count_++) = group;
  }

  void remove(Address group) {
    const auto place = static_cast<std::size_t>(std::ranges::find(all(), group) - all().begin());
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
  UndoLog& undo_;
  std::array<Address, max_threads> groups_{};
  std::size_t count_ = 0;
};

} // namespace ctlpool::engine::cached
