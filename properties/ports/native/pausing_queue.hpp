#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "ctlpool/queues.hpp"
#include "properties/ports/native/watched_shim.hpp"

namespace ctlpool::native_port {

/// One of the library's queues, with the protocol's pauses around it.
class PausingQueue : public WorkQueue {
public:
  PausingQueue(std::unique_ptr<WorkQueue> real, Monitor& monitor)
      : real_(std::move(real)), monitor_(monitor) {}

  bool offer(Task& task) override {
    monitor_.pause("offer");
    const bool accepted = real_->offer(task);
    monitor_.pause("offered");
    return accepted;
  }

  Taken take(Duration timeout) override {
    monitor_.pause(timeout == forever ? "take" : "poll");
    Taken taken = real_->take(timeout);
    monitor_.pause(taken.task ? "took" : taken.timed_out ? "timed-out" : "woken");
    return taken;
  }

  Task poll() override {
    monitor_.pause("remove");
    return real_->poll();
  }

  Task remove(TaskId id) override {
    monitor_.pause("remove");
    return real_->remove(id);
  }

  std::size_t size() override {
    const std::size_t size = real_->size();
    // Other looks at the queue may be under the main lock, where a pause would block the rest.
    if (Monitor::self != nullptr && Monitor::self->last_point() == "timed-out")
      monitor_.pause("looked");
    return size;
  }

  std::vector<Task> remove_if(bool (*matches)(Task&)) override { return real_->remove_if(matches); }
  std::vector<TaskId> ids() override { return real_->ids(); }
  std::size_t remaining_capacity() override { return real_->remaining_capacity(); }

private:
  std::unique_ptr<WorkQueue> real_;
  Monitor& monitor_;
};

} // namespace ctlpool::native_port
