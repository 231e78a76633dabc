#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "properties/sequential/pool_state.hpp"

namespace ctlpool::sequential {

inline constexpr int no_task = -1;

/// An exception on its way out of the pool, to a caller or to the top of a worker.
struct Escaped {};

/// The half of the specification that says what workers do, once a command has woken them.
class Workers : protected PoolState {
protected:
  using Departure = conformance::Departure;

  Workers(const Setup& setup, const PoolState& state, conformance::Departures as_jdk)
      : PoolState(state), setup_(setup), as_jdk_(as_jdk) {}

  /// A worker that is about to run its first task or to look for one.
  struct Awake {
    int task = no_task;
    bool timed_out = false;
  };

  const Setup& setup_;
  conformance::Departures as_jdk_;
  conformance::Departures met_;
  bool racy_ = false;
  std::vector<Awake> awake_;
  conformance::Names events_;

  bool like_jdk(Departure departure) {
    met_.set(index_of(departure));
    return as_jdk_.test(index_of(departure));
  }

  void log(const char* event, int task) { events_.push_back(event + (" " + task_name(task))); }
  void log(const char* event) { events_.emplace_back(event); }

  [[nodiscard]] int count() const {
    return static_cast<int>(busy.size() + idle.size() + awake_.size());
  }
  [[nodiscard]] bool is_running() const { return run_state == RunState::running; }
  [[nodiscard]] bool is_orphaned() const { return count() == 0 && !queue.empty(); }
  auto find_busy(int task) { return std::ranges::find(busy, task, &Busy::task); }

  // ---- Tasks and futures

  /// Whether a worker gets through the task without stopping at its gate.
  [[nodiscard]] bool is_instant(int task) const {
    return tasks[task].result != Result::pending || setup_.tasks[task].before_execute_throws;
  }

  void drop(int task) {
    TaskState& state = tasks[task];
    if (state.submitted && state.result == Result::pending &&
        !like_jdk(Departure::dropped_future_hangs))
      state.result = Result::abandoned;
  }

  /// The part of a task after its gate. Returns whether an exception leaves it.
  bool end_body(int task) {
    const Traits& traits = setup_.tasks[task];
    if (traits.interrupts_itself) log("interrupted", task);
    log(traits.throws ? "threw" : "ran", task);
    TaskState& state = tasks[task];
    if (state.submitted && state.result == Result::pending)
      state.result = traits.throws ? Result::exception : Result::value;
    return traits.throws && !state.submitted;
  }

  void interrupt_task(int task) { events_.push_back("hold " + task_name(task) + ": interrupted"); }

  void release_waiters() {
    constexpr auto results = std::to_array({"", "value", "threw", "cancelled", "abandoned"});
    const auto finish = [this] { events_.push_back(std::string("finished ") + waiter_name); };
    for (int task = 0; task < task_count; ++task) {
      TaskState& state = tasks[task];
      for (; state.waiters > 0 && state.result != Result::pending; --state.waiters) {
        events_.push_back("get " + task_name(task) + ": " +
                          results.at(static_cast<std::size_t>(state.result)));
        finish();
      }
    }
    for (; termination_waiters > 0 && run_state == RunState::terminated; --termination_waiters)
      finish();
  }

  // ---- Workers

  void try_terminate() {
    if (is_running() || run_state == RunState::terminated || count() > 0) return;
    if (run_state == RunState::shutdown && !queue.empty()) return;
    run_state = RunState::terminated;
    log("terminated");
    if (setup_.terminated_throws) hook_throws(Departure::terminated_throws);
  }

  void hook_throws(Departure departure) {
    if (like_jdk(departure)) throw Escaped();
    log("uncaught");
  }

  [[nodiscard]] bool has_room(bool for_task, int limit) const {
    const bool drains = run_state == RunState::shutdown && !for_task && !queue.empty();
    return (is_running() || drains) && count() < limit;
  }

  bool add_worker(int task, int limit) {
    if (!has_room(task != no_task, limit)) return false;
    const int call = ++factory_calls;
    events_.push_back("factory " + std::to_string(call));
    if (std::ranges::count(setup_.factory_throws, call) > 0) {
      hook_throws(Departure::factory_throws);
      return false;
    }
    if (std::ranges::count(setup_.factory_yields_nothing, call) > 0) return false;
    awake_.push_back({.task = task});
    largest = std::max(largest, count());
    return true;
  }

  /// Returns whether the task or the hook threw.
  bool after_execute(int task, bool task_threw) {
    ++completed;
    log("after", task);
    if (task_threw) log("after-exception", task);
    if (!setup_.tasks[task].after_execute_throws) return task_threw;
    if (!task_threw && like_jdk(Departure::after_execute_twice)) {
      log("after", task);
      log("after-exception", task);
    }
    return true;
  }

  enum class Begun : std::uint8_t { holds, returned, threw };

  Begun begin(int task, bool stands_in) {
    log("before", task);
    if (setup_.tasks[task].before_execute_throws) {
      ++completed;
      drop(task);
      return Begun::threw;
    }
    if (is_instant(task)) return after_execute(task, false) ? Begun::threw : Begun::returned;
    log("start", task);
    busy.push_back({task, stands_in});
    return Begun::holds;
  }

  int pop() {
    const int task = queue.front();
    queue.erase(queue.begin());
    return task;
  }

  /// The rest of a thread whose worker has died. Its exception is reported last.
  void serve_orphaned_queue() {
    while (is_orphaned() && !add_worker(no_task, max)) {
      const Begun begun = begin(pop(), /*stands_in=*/true);
      if (begun == Begun::holds) return;
      if (begun == Begun::threw) log("uncaught");
    }
    try_terminate();
    log("uncaught");
  }

  void leave(bool died) try {
    try_terminate();
    if (!died) return;
    if (!add_worker(no_task, max) && is_orphaned() && !like_jdk(Departure::no_stand_in))
      serve_orphaned_queue();
    else log("uncaught");
  } catch (const Escaped&) {
    log("uncaught");
  }

  void run_awake_worker() {
    const int workers = count();
    Awake worker = awake_.back();
    awake_.pop_back();
    if (worker.task == no_task) {
      const bool timed = core_timeout || workers > core;
      const bool expired = timed && queue.empty() && (worker.timed_out || keep_alive == 0);
      const bool closed = run_state == RunState::stop || (!is_running() && queue.empty());
      if (closed || expired || workers > max) return leave(/*died=*/false);
      if (queue.empty()) return idle.push_back(timed ? keep_alive : never);
      worker.task = pop();
    }
    const Begun begun = begin(worker.task, /*stands_in=*/false);
    if (begun == Begun::threw) leave(/*died=*/true);
    if (begun == Begun::returned) awake_.emplace_back();
  }

  void wake_idle_workers() {
    awake_.resize(awake_.size() + idle.size());
    idle.clear();
  }

  void open(int task) {
    const auto found = find_busy(task);
    const bool stood_in = found->stands_in;
    busy.erase(found);
    const bool threw = after_execute(task, end_body(task));
    if (stood_in) {
      if (threw) log("uncaught");
      try {
        serve_orphaned_queue();
      } catch (const Escaped&) {
        log("uncaught");
      }
    } else if (threw) {
      leave(/*died=*/true);
    } else {
      awake_.emplace_back();
    }
  }

  void advance_clock(int seconds) {
    for (int& left : idle) left = left == never ? never : left - seconds;
    const std::size_t expired = std::erase_if(idle, [](int left) { return left <= 0; });
    awake_.resize(expired, {.timed_out = true});
  }
};

} // namespace ctlpool::sequential
