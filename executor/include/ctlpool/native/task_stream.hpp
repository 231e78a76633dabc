#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ctlpool/native/slot_chain.hpp"
#include "ctlpool/native/spinning.hpp"
#include "ctlpool/platform.hpp"
#include "ctlpool/scope_exit.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool::native {

/// Tasks in order, for any number of producers and one consumer at a time. A producer claims the
/// next position with one compare-and-set, and the task counts as queued from then on. A consumer
/// that gets to the slot before the task does waits for it. A producer depends on nobody, unless
/// the queue is full while extract_if() runs.
///
/// Capacity and size are exact, since each call takes effect at one access to `arrived_` or
/// `full_at_`.
template <class Shim, std::size_t SmallestBlock> class TaskStream {
  template <class T> using Atomic = typename Shim::template Atomic<T>;
  using Chain = SlotChain<Shim, SmallestBlock>;
  using Slot = typename Chain::Slot;
  using Block = typename Chain::Block;

public:
  /// With all of its capacity reserved, it never allocates again.
  TaskStream(std::size_t capacity, std::size_t reserved)
      : capacity_(capacity), is_ring_(reserved >= capacity),
        chain_(is_ring_ ? capacity + capacity / tasks_a_hole : reserved, is_ring_) {}

  // ---- For any thread

  /// Leaves the task with the caller if there is no room, or if it runs out of memory.
  bool push(Task& task) {
    for (bool collided = false;; collided = true) {
      const Position position = arrived_.load();
      if (position >= room_to_.load() && !find_room(position)) return false;
      if (!arrived_.compare_and_set(position, position + 1)) continue;
      Slot& slot = chain_.claimed(position);
      slot.task.swap(task);
      slot.filled_to.store(position + 1);
      if (collided) give_way<typename Shim::Spinning>();
      hold_back<typename Shim::Spinning>(position, [this] { return departed(); });
      return true;
    }
  }

  [[nodiscard]] Position arrived() const { return arrived_.load(); }
  /// It may be a little old, and orders nothing.
  [[nodiscard]] Position departed() const { return departed_.load(); }

  // ---- For the consumer

  std::size_t size() {
    end_ = arrived_.load();
    return known_size();
  }

  /// Leaves the producers' cache line alone while it knows of a task.
  bool empty() { return known_size() == 0 && size() == 0; }

  /// Only after empty() has said no.
  Task pop() {
    for (;; ++head_, --holes_) {
      Slot& slot = chain_.advance_to(head_, known_size());
      slot.filled_to.await(head_ + 1);
      if (std::exchange(slot.is_hole, false)) continue;
      Task task = std::move(slot.task);
      ++head_;
      note_departures(1);
      return task;
    }
  }

  /// That task, or an empty one.
  Task extract(TaskId id) {
    size();
    Slot* const found = find([id](Slot& slot) { return slot.task.id() == id; });
    if (found == nullptr) return {};
    Task task = leave_hole(*found);
    limit_holes();
    note_departures(1);
    return task;
  }

  /// Changes nothing if it runs out of memory, and needs none if no task matches.
  std::vector<Task> extract_if(bool (*matches)(Task&)) {
    // It takes effect when it reads the size, but gives up the room only at its end.
    sweeping_.store(true);
    const detail::ScopeExit end_sweep([this] { sweeping_.store(false); });
    const std::size_t size_before = size();
    std::vector<Task> extracted;
    const detail::ScopeExit give_up_room([&] {
      limit_holes();
      note_departures(size_before - known_size());
    });
    Block* ahead = chain_.front();
    Position later = head_ + 32;
    for_each([&](Slot& slot) {
      prefetch(ahead, later++);
      if (!matches(slot.task)) return;
      extracted.reserve(size_before);
      extracted.push_back(leave_hole(slot));
    });
    return extracted;
  }

  std::vector<TaskId> ids() {
    std::vector<TaskId> ids;
    ids.reserve(size());
    for_each([&](Slot& slot) { ids.push_back(slot.task.id()); });
    return ids;
  }

private:
  /// A ring has one slot more for every so many tasks, so that not each removal must move tasks.
  static constexpr std::size_t tasks_a_hole = 16;

  /// Whether `position` may be claimed.
  bool find_room(Position position) {
    Position full_at = full_at_.load();
    if (position >= full_at) {
      sweeping_.await(false); // a producer's only wait: until then nobody knows if it is full
      full_at = full_at_.load();
      if (position >= full_at) return false;
    }
    const std::size_t length = position - std::min(position, departed());
    room_to_.store(std::min(full_at, chain_.extend_to(position, length)));
    return true;
  }

  void note_departures(std::size_t count) {
    departed_.add(count);
    // A store that orders memory costs a quarter of a take, and only a bound needs it.
    if (capacity_ != unbounded) full_at_.store(head_ + holes_ + capacity_);
  }

  [[nodiscard]] std::size_t known_size() const { return end_ - head_ - holes_; }

  /// Fetches the start of a task's data, which for a future is far from the slot.
  void prefetch(Block*& block, Position position) {
    if (position >= end_) return;
    const Slot& slot = Chain::slots_from(block, position).front();
    if (slot.filled_to.load() == position + 1) PlatformOf<Shim>::prefetch_data(slot.task, 1);
  }

  /// The first slot up to `end_` that holds a task and `is_wanted`, or null.
  template <class IsWanted> Slot* find(IsWanted is_wanted) {
    Block* block = chain_.front();
    for (Position position = head_; position < end_;) {
      const std::span<Slot> slots = Chain::slots_from(block, position);
      for (Slot& slot : slots.first(std::min<Position>(slots.size(), end_ - position))) {
        slot.filled_to.await(++position);
        if (!slot.is_hole && is_wanted(slot)) return &slot;
      }
    }
    return nullptr;
  }

  template <class Visit> void for_each(Visit visit) {
    find([&](Slot& slot) { return visit(slot), false; });
  }

  Task leave_hole(Slot& slot) {
    slot.is_hole = true;
    holes_end_ = std::max(holes_end_, slot.filled_to.load());
    ++holes_;
    return std::move(slot.task);
  }

  void limit_holes() {
    if (holes_ > (is_ring_ ? capacity_ / tasks_a_hole : known_size())) close_holes();
  }

  /// Moves tasks towards the end, since only the front is the consumer's to change.
  void close_holes() {
    Block* source_block = chain_.front();
    Block* target_block = source_block;
    Position target = holes_end_;
    for (Position source = holes_end_; source > head_;) {
      Slot& slot = Chain::slots_from(source_block, --source).front();
      if (!std::exchange(slot.is_hole, false))
        Chain::slots_from(target_block, --target).front().task.swap(slot.task);
    }
    head_ += std::exchange(holes_, 0);
    chain_.advance_to(head_ - 1, known_size());
  }

  const std::size_t capacity_;
  const bool is_ring_;
  Atomic<Position> room_to_{0}; // positions before it may be claimed; an old value is still true
  Atomic<bool> sweeping_{false};
  Chain chain_;

  alignas(apart) Atomic<Position> arrived_{0};

  /// The first position that does not fit yet.
  alignas(apart) Atomic<Position> full_at_{capacity_ == unbounded ? endless : capacity_};
  typename Shim::Counter departed_{0}; // head_ + holes_
  Position head_ = 0;
  Position end_ = 0; // what arrived_ was at the last look
  std::size_t holes_ = 0;
  Position holes_end_ = 0; // no hole is at or after it
};

} // namespace ctlpool::native
