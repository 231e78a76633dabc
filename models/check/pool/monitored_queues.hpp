#pragma once

#include <cstddef>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "check/pool/pool_monitor.hpp"
#include "ctlpool/shim.hpp"
#include "ctlpool/work_queue.hpp"

// On a monitored shim, each of the library's queues is the real one with the monitor listening in.
// A queue that forwards would not do, since users cast pool.queue() to its type.
namespace ctlpool::check {

template <class Shim>
concept MonitorsQueues = Shim::monitors_queues;

/// The shim on which the real queue is built.
template <class Shim> struct InsideQueue : Shim {
  static constexpr bool monitors_queues = false;
};

/// The same, for a queue whose room is the takers that wait in it.
template <class Shim> struct InsideHandOff : InsideQueue<Shim> {
  struct Condition : Shim::Condition {
    template <class Lock> Wake wait(Lock& lock, typename Shim::Deadline deadline) {
      tell_monitors();
      return Shim::Condition::wait(lock, deadline);
    }

    static void tell_monitors() {
      [[maybe_unused]] const typename Shim::Section section;
      PoolMonitor::taker_waits();
    }
  };
};

class LibraryQueue {
public:
  /// False also for a class that a user has derived from one, which may do anything.
  static bool is_one(const WorkQueue& queue) {
    const auto* const library = dynamic_cast<const LibraryQueue*>(&queue);
    return library != nullptr && library->own_type() == typeid(queue);
  }

protected:
  ~LibraryQueue() = default;

private:
  [[nodiscard]] virtual const std::type_info& own_type() const = 0;
};

template <class Shim, class Real, class Self>
class MonitoredQueue : public Real, public LibraryQueue {
public:
  using Real::Real;
  using Real::remove;

  bool offer(Task& task) override {
    const TaskId id = task.id();
    const bool accepted = Real::offer(task);
    tell([=](PoolMonitor& pool) { pool.offer_ends(accepted); });
    report(accepted ? QueueCall::offer : QueueCall::refusal, id);
    return accepted;
  }

  Taken take(Duration timeout) override {
    tell([=](PoolMonitor& pool) { pool.take_begins(timeout.count()); });
    Taken taken = Real::take(timeout);
    if (taken.task || taken.timed_out) report(QueueCall::poll, taken.task.id());
    tell([timed_out = taken.timed_out](PoolMonitor& pool) { pool.take_ends(timed_out); });
    return taken;
  }

  Task poll() override {
    Task task = Real::poll();
    report(QueueCall::poll, task.id());
    return task;
  }

  Task remove(TaskId id) override {
    Task task = Real::remove(id);
    report(task ? QueueCall::removal : QueueCall::miss, id);
    return task;
  }

  std::vector<Task> remove_if(bool (*matches)(Task&)) override {
    std::vector<Task> tasks = Real::remove_if(matches);
    for (const Task& task : tasks) report(QueueCall::part_of_removal, task.id());
    report(QueueCall::end_of_removal, TaskId::none);
    return tasks;
  }

  std::size_t size() override {
    const std::size_t size = Real::size();
    tell([=](PoolMonitor& pool) { pool.size_seen(size); });
    return size;
  }

private:
  [[nodiscard]] const std::type_info& own_type() const override { return typeid(Self); }

  template <class Event> void tell(Event event) {
    [[maybe_unused]] const typename Shim::Section section;
    if (PoolMonitor* const pool = PoolMonitor::of_queue(static_cast<WorkQueue*>(this)))
      event(*pool);
  }

  /// These come after the queue's unlock, so they are in the order of the calls only under an
  /// engine that lets no thread in there. Such an engine needs no Section.
  void report(QueueCall call, TaskId id) {
    if constexpr (std::is_trivially_destructible_v<typename Shim::Section>)
      tell([=](PoolMonitor& pool) { pool.queue_called(call, id); });
  }
};

template <template <class> class Queue, class Shim, template <class> class Inside = InsideQueue>
using MonitoredAs = MonitoredQueue<Shim, Queue<Inside<Shim>>, Queue<Shim>>;

} // namespace ctlpool::check

namespace ctlpool {

template <class Shim> class FifoQueue;
template <class Shim> class SynchronousQueue;
template <class Shim> class PriorityQueue;
template <class Shim> class DelayQueue;

template <check::MonitorsQueues Shim>
class FifoQueue<Shim> : public check::MonitoredAs<FifoQueue, Shim> {
  using Base = check::MonitoredAs<ctlpool::FifoQueue, Shim>;

public:
  using Base::Base;
};

template <check::MonitorsQueues Shim>
class SynchronousQueue<Shim>
    : public check::MonitoredAs<SynchronousQueue, Shim, check::InsideHandOff> {};

template <check::MonitorsQueues Shim>
class PriorityQueue<Shim> : public check::MonitoredAs<PriorityQueue, Shim> {
  using Base = check::MonitoredAs<ctlpool::PriorityQueue, Shim>;

public:
  using Base::Base;
};

template <check::MonitorsQueues Shim>
class DelayQueue<Shim> : public check::MonitoredAs<DelayQueue, Shim> {};

} // namespace ctlpool
