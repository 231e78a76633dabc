#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>

#include "ctlpool/platform.hpp"
#include "ctlpool/task.hpp"

namespace ctlpool::detail {

/// Where a heap has put a task.
struct Ticket {
  std::uint64_t sequence = 0; // from 1; a task that comes back with its ticket keeps it
  std::uint32_t slot = 0;
  bool came_back = false;
};

/// Storage for the ordered queues: the least key first, and equal keys in order of arrival. Each
/// task may carry a `Mark` for extract_if to look at.
///
/// Tasks stay in their slots, and a 4-ary heap orders small entries that refer to them. A removal
/// only empties the slot, so nothing has to track where an entry is. Entries of empty slots are
/// dropped when they reach the top or are three in four, which makes a removal amortised O(log n).
template <class Key, class Mark = std::monostate, class Platform = PlainPlatform> class TaskHeap {
public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Key first_key() const { return entries_.front().key; }

  /// Leaves the task with the caller if it runs out of memory.
  void push(Task& task, Key key, Ticket& ticket, Mark mark = {}) {
    if (in_heap_ == entries_.size()) grow();
    ticket.came_back = ticket.sequence != 0;
    if (!ticket.came_back) ticket.sequence = ++arrivals_;
    ticket.slot = entries_[in_heap_].slot;
    sift_up(in_heap_++, {key, ticket.sequence, ticket.slot, mark});
    slot(ticket.slot).swap(task);
    is_full_[ticket.slot] = 1;
    ++size_;
    expect_slot(in_heap_);
  }

  Task pop() {
    Task task = take(entries_.front().slot);
    // The next task is the top, and the one after that is among its children.
    expect_task(0, usual_data);
    for (std::size_t child = 1; child <= arity; ++child) expect_slot(child);
    return task;
  }

  /// That task, or an empty one. This takes time in proportion to the size.
  Task extract(TaskId id) {
    for (std::uint32_t index = 0; index < entries_.size(); ++index) {
      if (is_full_[index] && slot(index).id() == id) return take(index);
    }
    return {};
  }

  /// The same, for a task whose ticket is at hand.
  Task extract(TaskId id, const Ticket& ticket) {
    const bool is_there = ticket.slot < entries_.size() && slot(ticket.slot).id() == id;
    return is_there ? take(ticket.slot) : Task();
  }

  /// The tasks for which `matches(task, key, mark)`, in order. Loses none if it runs out of memory.
  template <class Matches> std::vector<Task> extract_if(Matches matches) {
    std::vector<Entry> found;
    for (std::size_t place = 0; place < in_heap_; ++place) {
      expect_slot(place + 2 * look_ahead);
      expect_task(place + look_ahead, 1);
      const Entry& entry = entries_[place];
      if (is_full_[entry.slot] && matches(slot(entry.slot), entry.key, entry.mark))
        found.push_back(entry);
    }
    sort(found);
    std::vector<Task> extracted;
    extracted.reserve(found.size());
    for (const Entry& entry : found) extracted.push_back(empty_slot(entry.slot));
    tidy();
    return extracted;
  }

  /// In order.
  std::vector<TaskId> ids() {
    std::vector<Entry> sorted(heap().begin(), heap().end());
    sort(sorted);
    std::vector<TaskId> ids;
    for (const Entry& entry : sorted) {
      if (is_full_[entry.slot]) ids.push_back(slot(entry.slot).id());
    }
    return ids;
  }

private:
  static constexpr std::size_t arity = 4;
  static constexpr std::size_t look_ahead = 16;
  static constexpr std::size_t usual_data = 160; // the bytes of a timer with a small callable
  static constexpr std::uint64_t first_block = 4;
  static constexpr std::size_t most_slots_kept = 256; // by a heap that has become empty

  struct Entry {
    Key key{};
    std::uint64_t sequence = 0;
    std::uint32_t slot = 0;
    Mark mark{};
  };

  struct ComesLater {
    bool operator()(const Entry& one, const Entry& other) const {
      return one.key != other.key ? other.key < one.key : other.sequence < one.sequence;
    }
  };

  static void sort(std::span<Entry> entries) {
    std::sort(entries.rbegin(), entries.rend(), ComesLater());
  }

  std::span<Entry> heap() { return {entries_.data(), in_heap_}; }

  /// Puts `entry` at `place`, which is vacant, or above it.
  void sift_up(std::size_t place, const Entry entry) {
    while (place > 0) {
      const std::size_t parent = (place - 1) / arity;
      if (!ComesLater()(entries_[parent], entry)) break;
      entries_[place] = entries_[parent];
      place = parent;
    }
    entries_[place] = entry;
  }

  /// Of the siblings from `first` on.
  [[nodiscard]] std::size_t earliest(std::size_t first) const {
    const std::span siblings(&entries_[first], std::min(arity, in_heap_ - first));
    if (siblings.size() == arity) { // by arithmetic, since branches would be mispredicted
      const auto [a, b, c, d] =
          std::array{siblings[0].key, siblings[1].key, siblings[2].key, siblings[3].key};
      const Key left = b < a ? b : a;
      const Key right = d < c ? d : c;
      const std::size_t in_left = b < a;
      const std::size_t in_right = 2 + (d < c);
      if (a != b && c != d && left != right)
        return first + in_left + (right < left) * (in_right - in_left);
    }
    return first + (std::ranges::max_element(siblings, ComesLater()) - siblings.begin());
  }

  /// The vacancy sinks to the bottom, where the last entry most likely belongs.
  void drop_top() {
    const std::size_t end = --in_heap_;
    const Entry last = std::exchange(entries_[end], entries_.front());
    std::size_t place = 0;
    for (std::size_t first = 1; first < end; first = place * arity + 1) {
      Platform::prefetch(&entries_[std::min(first * arity + 1, end)],
                         arity * arity * sizeof(Entry));
      const std::size_t least = earliest(first);
      entries_[place] = entries_[least];
      place = least;
    }
    sift_up(place, last);
  }

  // In a large heap each slot and each task's data is a cache miss, unless it is fetched ahead.

  void expect_slot(std::size_t place) {
    if (place < entries_.size()) Platform::prefetch(&slot(entries_[place].slot), sizeof(Task));
  }

  void expect_task(std::size_t place, std::size_t bytes) {
    if (place < in_heap_) Platform::prefetch_data(slot(entries_[place].slot), bytes);
  }

  Task& slot(std::uint32_t index) {
    const std::uint64_t number = index + first_block;
    const std::uint64_t block_size = std::bit_floor(number);
    return blocks_[std::countr_zero(block_size / first_block)][number - block_size];
  }

  /// Whatever can fail comes first, and may be repeated.
  void grow() {
    const auto index = static_cast<std::uint32_t>(entries_.size());
    if (index == UINT32_MAX) throw std::length_error("ctlpool: the queue holds too many tasks");
    const std::uint64_t block_size = std::bit_floor(index + first_block);
    if (block_size == index + first_block) {
      blocks_.resize(std::bit_width(block_size / first_block));
      blocks_.back().reserve(block_size);
      entries_.reserve(index + block_size);
      is_full_.resize(index + block_size);
    }
    entries_.push_back({.slot = index});
    blocks_.back().emplace_back();
  }

  Task empty_slot(std::uint32_t index) {
    is_full_[index] = 0;
    --size_;
    return std::move(slot(index));
  }

  Task take(std::uint32_t index) {
    Task task = empty_slot(index);
    tidy();
    return task;
  }

  /// Makes the top an entry with a task again.
  void tidy() {
    if (size_ == 0) return clear();
    const auto has_task = [this](const Entry& entry) { return is_full_[entry.slot] != 0; };
    if (in_heap_ > 4 * size_) {
      std::partition(heap().begin(), heap().end(), has_task);
      for (in_heap_ = 0; in_heap_ < size_; ++in_heap_) sift_up(in_heap_, entries_[in_heap_]);
    }
    while (!has_task(entries_.front())) drop_top();
  }

  void clear() {
    in_heap_ = 0;
    if (entries_.size() <= most_slots_kept) return;
    blocks_.clear();
    is_full_ = std::vector<std::uint8_t>();
    entries_ = std::vector<Entry>();
  }

  std::vector<std::vector<Task>> blocks_; // of slots; each twice the last, so growing copies none
  std::vector<std::uint8_t> is_full_;     // by slot; unlike the slots, it fits in a cache
  std::vector<Entry> entries_;            // the heap, and then one for each free slot
  std::size_t in_heap_ = 0;
  std::size_t size_ = 0;
  std::uint64_t arrivals_ = 0;
};

} // namespace ctlpool::detail
