#include "properties/sequential/pool_state.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "properties/sequential/workers.hpp"

// The specification of the pool for one command at a time. It shares no code with the executor.
namespace ctlpool::sequential {
namespace {

using scenario::Policy;
using scenario::QueueKind;

class Machine : Workers {
public:
  Machine(const Setup& setup, const PoolState& state, conformance::Departures as_jdk,
          std::size_t worker)
      : Workers(setup, state, as_jdk), chosen_worker_(worker) {}

  std::optional<Transition> run(const Command& command) && {
    if (!is_in_place(command)) return std::nullopt;
    std::string result;
    try {
      result = perform(command.verb, command.argument);
    } catch (const Escaped&) {
      result = "threw";
    }
    if (!result.empty()) events_.push_back(spell(command) + ": " + result);
    while (!awake_.empty()) run_awake_worker();
    release_waiters();
    if (racy_) return std::nullopt;
    std::ranges::sort(idle);
    std::ranges::sort(events_);
    conformance::Rest rest = observe(*this);
    rest.events = std::move(events_);
    return Transition{std::move(static_cast<PoolState&>(*this)), std::move(rest), met_,
                      chose_worker_};
  }

private:
  std::size_t chosen_worker_;
  bool chose_worker_ = false;

  bool is_in_place(const Command& command) {
    if (command.verb > Verb::remove) return true;
    const Handle handle = tasks.at(command.argument).handle;
    if (command.verb <= Verb::submit) return handle == Handle::unused;
    if (command.verb == Verb::open) return find_busy(command.argument) != busy.end();
    return handle == Handle::future || (command.verb == Verb::remove && handle == Handle::id);
  }

  // ---- Submission

  void hand_to_idle_worker(int task) {
    // If the only worker dies at once, execute() may or may not see a count of 0.
    if (is_instant(task) && count() == 1) racy_ = true;
    chose_worker_ = idle.front() != idle.back();
    idle.erase(idle.begin() + static_cast<std::ptrdiff_t>(chosen_worker_));
    awake_.push_back({.task = task});
  }

  [[nodiscard]] bool queue_has_room() const {
    const conformance::NewPool& pool = setup_.pool;
    return pool.queue != QueueKind::synchronous &&
           (pool.capacity == 0 || std::ssize(queue) < pool.capacity);
  }

  bool try_execute(int task) {
    if (add_worker(task, core)) return true;
    if (is_running() && !idle.empty()) {
      hand_to_idle_worker(task);
      return true;
    }
    if (!is_running() || !queue_has_room()) return add_worker(task, max);
    queue.push_back(task);
    if (count() > 0 || add_worker(no_task, max) || like_jdk(Departure::accepts_without_thread))
      return true;
    queue.pop_back();
    return false;
  }

  std::string discard_oldest(int task) {
    for (int depth = 1; is_running(); ++depth) {
      if (depth > conformance::max_handler_depth) return "overflow";
      const bool made_room = !queue.empty();
      if (made_room) drop(pop());
      if (try_execute(task)) return "";
      if (!made_room && !like_jdk(Departure::discard_oldest_recurses)) break;
    }
    drop(task);
    return "";
  }

  std::string refuse(int task) {
    log("refused", task);
    if (policy == Policy::abort) return "rejected";
    if (policy == Policy::discard_oldest) return discard_oldest(task);
    if (policy == Policy::caller_runs && is_running()) {
      log("start", task);
      return end_body(task) ? "threw" : "";
    }
    drop(task);
    return "";
  }

  std::string execute(int task, bool submitted) {
    tasks[task] = {.handle = Handle::refused, .submitted = submitted};
    std::string result = try_execute(task) ? "" : refuse(task);
    if (result.empty()) tasks[task].handle = submitted ? Handle::future : Handle::id;
    return result;
  }

  std::string cancel(int task, bool may_interrupt) {
    if (tasks[task].result != Result::pending) return "false";
    tasks[task].result = Result::cancelled;
    if (may_interrupt && find_busy(task) != busy.end()) interrupt_task(task);
    return "true";
  }

  std::string remove(int task) {
    const bool removed = std::erase(queue, task) > 0;
    if (removed) drop(task);
    try_terminate();
    return removed ? "true" : "false";
  }

  // ---- Settings and shutdown

  /// Starts workers while the ones before them are already emptying the queue.
  int start_core_workers(int wanted) {
    if (wanted > 1 && std::ranges::any_of(queue, [this](int task) { return is_instant(task); }))
      racy_ = true;
    int started = 0;
    while (started < wanted && add_worker(no_task, core)) ++started;
    return started;
  }

  std::string set_core(int size) {
    if (size < 0 || size > max) return "invalid";
    const int growth = size - std::exchange(core, size);
    if (count() > size) wake_idle_workers();
    else if (growth > 0) start_core_workers(std::min(growth, static_cast<int>(queue.size())));
    return "";
  }

  std::string prestart_all() {
    // After a shutdown it stops at an empty queue, which the new workers bring about meanwhile.
    if (!is_running() && !queue.empty() && core - count() > std::ssize(queue)) racy_ = true;
    return std::to_string(start_core_workers(never));
  }

  std::string set_max(int size) {
    if (size < 1 || size < core) return "invalid";
    max = size;
    if (count() > size) wake_idle_workers();
    return "";
  }

  std::string set_keep_alive(int seconds) {
    if (seconds < 0 || (seconds == 0 && core_timeout)) return "invalid";
    if (seconds < std::exchange(keep_alive, seconds)) wake_idle_workers();
    return "";
  }

  std::string allow_core_timeout(bool allow) {
    if (allow && keep_alive == 0) return "invalid";
    if (!std::exchange(core_timeout, allow) && allow) wake_idle_workers();
    return "";
  }

  std::string shut_down(RunState target) {
    // The caller races the idle workers for the hook, and in the JDK the winner gets its exception.
    if (setup_.terminated_throws && busy.empty() && !idle.empty() &&
        like_jdk(Departure::terminated_throws))
      racy_ = true;
    run_state = std::max(run_state, target);
    wake_idle_workers();
    std::string returned;
    if (target == RunState::stop) {
      for (const Busy& thread : busy) interrupt_task(thread.task);
      for (const int task : std::exchange(queue, {})) {
        returned += (returned.empty() ? "" : " ") + task_name(task);
        drop(task);
      }
    }
    try_terminate();
    return returned;
  }

  std::string perform(Verb verb, int argument) {
    switch (verb) {
    case Verb::execute:
    case Verb::submit: return execute(argument, verb == Verb::submit);
    case Verb::cancel:
    case Verb::cancel_interrupt: return cancel(argument, verb == Verb::cancel_interrupt);
    case Verb::remove: return remove(argument);
    case Verb::set_core: return set_core(argument);
    case Verb::set_max: return set_max(argument);
    case Verb::set_keep_alive: return set_keep_alive(argument);
    case Verb::core_timeout: return allow_core_timeout(argument != 0);
    case Verb::prestart: return start_core_workers(1) > 0 ? "true" : "false";
    case Verb::prestart_all: return prestart_all();
    case Verb::shutdown: return shut_down(RunState::shutdown);
    case Verb::shutdown_now: return shut_down(RunState::stop);
    case Verb::open: open(argument); break;
    case Verb::get: ++tasks[argument].waiters; break;
    case Verb::await: ++termination_waiters; break;
    case Verb::advance: advance_clock(argument); break;
    case Verb::set_policy: policy = static_cast<Policy>(argument); break;
    case Verb::purge:
      std::erase_if(queue, [this](int task) { return tasks[task].result == Result::cancelled; });
      try_terminate();
      break;
    }
    return "";
  }
};

} // namespace

std::optional<Transition> advance(const Setup& setup, const PoolState& state,
                                  const Command& command, conformance::Departures as_jdk,
                                  std::size_t worker) {
  return Machine(setup, state, as_jdk, worker).run(command);
}

conformance::Rest observe(const PoolState& state) {
  conformance::Rest rest{
      .state = state.run_state == RunState::running      ? "running"
               : state.run_state == RunState::terminated ? "terminated"
                                                         : "terminating",
      .workers = static_cast<int>(state.busy.size() + state.idle.size()),
      .active = static_cast<int>(state.busy.size()),
      .largest = state.largest,
      .completed = state.completed,
  };
  for (const int task : state.queue) rest.queue.push_back(task_name(task));
  for (int task = 0; task < task_count; ++task) {
    if (state.tasks[task].handle == Handle::future && state.tasks[task].result != Result::pending)
      rest.done.push_back(task_name(task));
  }
  return rest;
}

} // namespace ctlpool::sequential
