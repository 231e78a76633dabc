#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "coverage/programs/support.hpp"

// Queues that are longer than any scenario's, on one thread.
namespace ctlpool::coverage {

/// A queue, beside the ids that it should hold.
class MirroredQueue {
public:
  explicit MirroredQueue(std::unique_ptr<WorkQueue> queue) : queue_(std::move(queue)) {}

  void offer(std::size_t count) {
    for (; count > 0; --count) {
      Task task([] {});
      ids_.push_back(task.identify<Shim>());
      expect(queue_->offer(task));
    }
  }

  /// Tasks that no pool has seen have no id, and are those that purge() removes.
  void offer_nameless(std::size_t count) {
    for (; count > 0; --count) {
      Task task([] {});
      ids_.push_back(TaskId::none);
      expect(queue_->offer(task));
    }
  }

  void poll(std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) expect(queue_->poll().id() == ids_[index]);
    ids_.erase(ids_.begin(), ids_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  void remove(std::size_t position, std::size_t count) {
    for (; count > 0; --count) {
      expect(queue_->remove(ids_[position]).id() == ids_[position]);
      ids_.erase(ids_.begin() + static_cast<std::ptrdiff_t>(position));
    }
    expect(queue_->ids() == ids_);
  }

  void purge() {
    const auto removed = queue_->remove_if([](Task& task) { return task.id() == TaskId::none; });
    expect(removed.size() == std::erase(ids_, TaskId::none) && queue_->ids() == ids_);
  }

private:
  std::unique_ptr<WorkQueue> queue_;
  std::vector<TaskId> ids_;
};

inline void removes_across_blocks() {
  MirroredQueue queue(linked_queue<Shim>());
  queue.offer_nameless(4);
  queue.offer(12);
  queue.purge();
  queue.poll(1);
  queue.remove(7, 4);
  queue.remove(0, 7);
  queue.offer(14);
  queue.remove(0, 14);

  MirroredQueue full_blocks(linked_queue<Shim>());
  full_blocks.offer(12);
  full_blocks.purge();
  full_blocks.remove(0, 12);
}

inline void grows_and_shrinks() {
  MirroredQueue queue(linked_queue<Shim>());
  queue.offer(5);
  queue.poll(5);
  queue.offer_nameless(1700);
  queue.poll(1700);
}

inline void reuses_an_arrays_room() {
  MirroredQueue queue(array_queue<Shim>(8));
  queue.offer(8);
  queue.poll(2);
  queue.offer(2);
  queue.remove(0, 8);
}

inline void room_in_queues() {
  expect(array_queue<Shim>(2)->remaining_capacity() == 2);
  const std::unique_ptr<WorkQueue> hand_off = synchronous_queue<Shim>();
  expect(hand_off->remaining_capacity() == 0 && hand_off->ids().empty());
  expect(!hand_off->remove(TaskId{1}));
}

/// Each wait ends as if its thread were cancelled just as it was woken.
struct CancellingShim : Shim {
  struct Condition : Shim::Condition {
    template <class Lock> Wake wait(Lock& lock, Deadline deadline) {
      Shim::Condition::wait(lock, deadline);
      throw Failure();
    }
  };
};

inline void cancelled_taker_leaves_its_task() {
  SynchronousQueue<CancellingShim> queue;
  const auto orphan = [&] {
    expect(queue.empty());
    Task task([] {});
    task.identify<Shim>();
    while (task) { // a taker that wakes spuriously leaves before the offer
      auto taker = std::make_unique<Shim::Thread>(
          [&] { expect(throws<Failure>([&] { queue.take(forever); })); });
      Shim::ThreadGroup group;
      group.start(taker);
      Shim::await_rest();
      queue.offer(task);
      group.join_all();
    }
    expect(queue.size() == 1);
  };
  orphan();
  expect(queue.poll() && !queue.poll());
  orphan();
  expect(static_cast<bool>(queue.remove(queue.ids().front())));
  orphan();
  expect(queue.remove_if([](Task&) { return true; }).size() == 1);
  orphan();
  expect(queue.take(forever).task && queue.empty());
}

} // namespace ctlpool::coverage
