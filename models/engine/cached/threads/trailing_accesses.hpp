#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "engine/cached/base/undo_log.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

/// The accesses that a thread makes after its step has committed: after the operation that does not
/// commute, or after a release. Such a step cannot be put off until a rival access is next, so the
/// ones that could race stay in the thread's state until it runs again, and the step ends before
/// it releases them. docs/verified.md has the argument.
class TrailingAccesses {
public:
  struct Access {
    Address word;
    Word read; // these two are masks of its bytes
    Word written;
  };
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  explicit TrailingAccesses(UndoLog& undo) : undo_(undo) {}

  void begin_turn() {
    accesses_.resize(kept_);
    blocks_.clear();
  }

  /// An access to memory that no lockset protects.
  void add(Address word, Word mask, bool writes) {
    constexpr std::ptrdiff_t most_compared = 16;
    auto recent = of_this_turn() | std::views::reverse | std::views::take(most_compared);
    const auto same = std::ranges::find(recent, word, &Access::word);
    const HostScope host;
    Access& access = same != recent.end() ? *same : accesses_.emplace_back(word, 0, 0);
    (writes ? access.written : access.read) |= mask;
  }
  /// Any access to a block that other threads may know.
  void add_block(Address start) {
    if (!blocks_.empty() && blocks_.back() == start) return;
    const HostScope host;
    blocks_.push_back(start);
  }
  /// The memory is gone, so any later access to it is a fault by itself.
  void forget(Address start, std::size_t size) {
    const auto gone = std::ranges::remove_if(
        of_this_turn(), [&](const Access& access) { return access.word - start < size; });
    accesses_.resize(accesses_.size() - gone.size());
    std::erase(blocks_, start);
  }

  /// These two are about the present turn.
  [[nodiscard]] bool any_could_race() const { return accesses_.size() != kept_; }
  [[nodiscard]] bool any_to_a_shared_block() const { return !blocks_.empty(); }

  /// Keeps those of this turn, for as long as the search does not backtrack past it.
  Range keep() {
    const Range range{static_cast<std::uint32_t>(kept_),
                      static_cast<std::uint32_t>(accesses_.size() - kept_)};
    if (range.count != 0) undo_.save(kept_);
    kept_ = accesses_.size();
    return range;
  }
  [[nodiscard]] std::span<const Access> operator[](Range range) const {
    return std::span(accesses_).subspan(range.first, range.count);
  }

private:
  std::span<Access> of_this_turn() { return std::span(accesses_).subspan(kept_); }

  UndoLog& undo_;
  std::vector<Access> accesses_; // of every turn along the current schedule
  std::size_t kept_ = 0;
  std::vector<Address> blocks_;
};

} // namespace ctlpool::engine::cached
