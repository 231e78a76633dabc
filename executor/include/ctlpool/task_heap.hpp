#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>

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
/// Tasks stay in their slots, and the heap orders small entries that refer to them. A removal only
/// empties the slot, so nothing has to track where an entry is. Entries of empty slots are dropped
/// when they reach the top or are three in four, which makes a removal amortised O(log n).
template <class Key, class Mark = std::monostate> class TaskHeap {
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
    entries_[in_heap_++] = {key, ticket.sequence, ticket.slot, mark};
    slot(ticket.slot).swap(task);
    is_full_[ticket.slot] = 1;
    ++size_;
    std::push_heap(heap().begin(), heap().end(), ComesLater());
  }

  Task pop() { return take(entries_.front().slot); }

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
    std::vector<Task> extracted;
    extracted.reserve(size_);
    sort(heap()); // which leaves it a heap
    for (const Entry& entry : heap()) {
      if (is_full_[entry.slot] && matches(slot(entry.slot), entry.key, entry.mark))
        extracted.push_back(empty_slot(entry.slot));
    }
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
    blocks_.resize(std::bit_width(block_size / first_block));
    blocks_.back().reserve(block_size);
    is_full_.resize(entries_.size() + 1);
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
      in_heap_ = size_;
      std::make_heap(heap().begin(), heap().end(), ComesLater());
    }
    for (; !has_task(entries_.front()); --in_heap_)
      std::pop_heap(heap().begin(), heap().end(), ComesLater());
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
