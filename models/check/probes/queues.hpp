#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "check/probes/kit.hpp"
#include "ctlpool/delay_queue.hpp"
#include "ctlpool/priority_queue.hpp"
#include "scenario/activity.hpp"

namespace ctlpool::check {

/// Probes of the library's queues, with no pool round them.
template <class Shim> class QueueProbes {
  using Kit = ProbeKit<Shim>;
  using Beside = typename Kit::Beside;
  using Thread = typename Kit::Thread;
  static constexpr auto claim = Kit::claim;

public:
  static void takes() {
    for (const auto make : {make<FifoQueue>, make<PriorityQueue>, make<DelayQueue>}) {
      take_from_empty(*make());
      interrupt_comes_first(*make());
      look_during_offer(*make());
      interrupt_one_of_two_takers(*make());
    }
    take_from_empty(*make<SynchronousQueue>());
  }

  static void delays() {
    time_out_before_first_task();
    two_takers_and_a_far_task();
    const scenario::Doing<Witness<Shim>> doing(scenario::Activity::awaiting_time);
    DelayQueue<Shim> queue;
    Task task = Kit::task_with_id();
    const auto start = queue.now();
    queue.offer_after(task, Kit::least_time);
    claim(!queue.poll(), "a delay queue gives no task out early");
    claim(queue.take(forever).task && queue.now() > start, "a take waits until the task is due");
    Kit::put(queue);
    claim(static_cast<bool>(queue.poll()), "a poll gives a task that is due");
    task = Kit::task_with_id();
    queue.offer_after(task, 2 * Shim::tick);
    const Beside offerer([&] {
      Task sooner = Kit::task_with_id();
      queue.offer_after(sooner, Shim::tick);
    });
    claim(static_cast<bool>(queue.take(forever).task), "an earlier task is no time-out");
  }

  /// The taker's thread is cancelled just as an offer has counted on it.
  static void cancelled_taker() {
    SynchronousQueue<CancellingShim> queue;
    bool is_accepted = false;
    {
      const Beside offerer([&] { is_accepted = Kit::put(queue); });
      claim(Kit::template throws<Cancellation>([&] { queue.take(Kit::no_time); }),
            "a cancellation passes through a take");
    }
    claim(queue.size() == (is_accepted ? 1 : 0) && static_cast<bool>(queue.poll()) == is_accepted,
          "a task whose taker is cancelled can be had from the queue");
    claim(!queue.poll() && !Kit::put(queue), "no offer counts on a taker that was cancelled");

    Thread& taker = Thread::current();
    {
      const Beside offerer([&] {
        Kit::put(queue);
        claim(queue.ids().empty() && !queue.poll(), "a task whose taker lives is not in the queue");
        taker.interrupt();
      });
      queue.take(forever);
    }
    Thread::interrupted();
  }

private:
  struct Cancellation {};

  /// A wait with no time lets other threads in, and then ends as if its thread were cancelled.
  struct CancellingShim : InsideQueue<Shim> {
    struct Condition : Shim::Condition {
      Wake wait(std::unique_lock<typename Shim::Mutex>& lock, typename Shim::Deadline deadline) {
        if (!Shim::has_passed(deadline)) return Shim::Condition::wait(lock, deadline);
        lock.unlock();
        lock.lock();
        throw Cancellation();
      }
    };
  };

  /// One wait ends at once, as a short one would, and the clock stands still.
  struct HastyShim : InsideQueue<Shim> {
    struct Condition : Shim::Condition {
      Wake wait(auto& /*lock*/, typename Shim::Deadline /*deadline*/) {
        claim(!std::exchange(has_waited, true), "a take does not wait again after its time-out");
        return Wake::timed_out;
      }
      bool has_waited = false;
    };
  };

  static void time_out_before_first_task() {
    DelayQueue<HastyShim> queue;
    Task task = Kit::task_with_id();
    queue.offer_after(task, Shim::tick);
    claim(queue.take(Kit::no_time).timed_out, "a take times out while the first task is far off");
  }

  /// Hangs if a taker sleeps on for the far task while another is due.
  static void two_takers_and_a_far_task() {
    DelayQueue<Shim> queue;
    Task far = Kit::task_with_id();
    queue.offer_after(far, forever);
    const Beside one([&] { queue.take(forever); });
    const Beside other([&] { queue.take(forever); });
    Kit::put(queue);
    Kit::put(queue);
  }

  template <template <class> class Queue> static std::unique_ptr<WorkQueue> make() {
    return std::make_unique<Queue<Shim>>();
  }

  static void take_from_empty(WorkQueue& queue) {
    claim(queue.take(Kit::no_time).timed_out, "a take from an empty queue times out");
    Thread& taker = Thread::current();
    taker.interrupt();
    claim(!queue.take(Kit::no_time).timed_out, "an interrupt outweighs a time-out");
    for (const Duration time_out : {Duration(Kit::no_time), forever}) {
      Taken taken;
      {
        const Beside interrupter([&] { taker.interrupt(); });
        taken = queue.take(time_out);
      }
      claim(taken.timed_out == Thread::interrupted(),
            "a take either times out or uses the interrupt up");
    }
  }

  static void interrupt_comes_first(WorkQueue& queue) {
    Kit::put(queue);
    Thread::current().interrupt();
    claim(!queue.take(forever).task, "a thread that is interrupted takes no task");
  }

  static void look_during_offer(WorkQueue& queue) {
    const Beside offerer([&] { Kit::put(queue); });
    const bool was_listed = !queue.ids().empty();
    claim(queue.poll() || !was_listed, "a poll gives a task that was listed");
    claim(!queue.remove(TaskId::none), "no task has the id `none`");
  }

  /// Hangs if the first taker uses the wake-up and leaves the task.
  static void interrupt_one_of_two_takers(WorkQueue& queue) {
    Thread& first = Thread::current();
    {
      const Beside second([&] {
        claim(static_cast<bool>(queue.take(forever).task), "a take ends only for a cause");
      });
      const Beside offerer([&] {
        Kit::put(queue);
        first.interrupt();
      });
      if (queue.take(forever).task) Kit::put(queue);
    }
    Thread::interrupted();
  }
};

} // namespace ctlpool::check
