#pragma once

#include <array>
#include <exception>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <utility>
#include <vector>

#include "ctlpool/executor.hpp"
#include "scenario/activity.hpp"
#include "scenario/linked_scripts.hpp"
#include "scenario/open_client.hpp"

namespace ctlpool::scenario {

/// What the step `throw` throws.
struct TaskFailure : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the scenario's step `throw`"; }
};

/// Runs a scenario's scripts against an executor, on any shim. `Witness()->event(...)` hears of
/// all that happens, and of what each call gives.
///
/// An `Executor` that has `real()` is extended. It holds the real one, is told by which step a task
/// is handed over, and names the class that performs the further steps.
template <class Shim, class Witness, class Executor = BasicThreadPoolExecutor<Shim>>
class Interpreter {
public:
  using Scripts = LinkedScripts<Shim, Witness, Executor>;
  using Actor = typename Scripts::Actor;
  using Instruction = typename Scripts::Instruction;
  using Future = typename Scripts::Future;
  using Real = BasicThreadPoolExecutor<Shim>;
  using Doing = scenario::Doing<Witness>;
  using Open = OpenClient<Shim, Witness, Interpreter>;

  static void run_client(const Actor& client) {
    Witness()->client_begins(&client);
    auto* const interruptible = is_extended ? client.interruptible : nullptr;
    if (interruptible != nullptr) interruptible->runs_on(&Shim::Thread::current());
    if (!client.is_open) run_script(client.script, *client.executor, nullptr);
    else if constexpr (CanPause<Shim>) Open::run(client);
    if (interruptible != nullptr) interruptible->runs_on(nullptr);
    Witness()->client_ends();
  }

  // ---- The further steps and open clients use these too

  /// That of a running task.
  struct Token {
    const std::stop_token& token;
    const Actor* task;
  };

  /// The callable that the pool gets.
  class Job {
  public:
    Job() = default;
    explicit Job(const Actor& task) : task_(&task) {}
    Job(Job&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
    Job& operator=(Job&&) = delete;
    ~Job() {
      if (task_ != nullptr) Witness()->task_dropped(task_);
    }

    const void* operator()() const { return run(nullptr); }
    [[nodiscard]] const Actor* task() const { return task_; }

    const void* run(const Token* token) const {
      const Activity outer = Witness()->task_begins(task_, Shim::peek_interrupted());
      const bool threw = !run_script(task_->script, *task_->executor, token);
      // A real operation, so that other threads can act while even an empty task is running.
      static_cast<void>(this_thread::is_interrupted<Shim>());
      Witness()->task_ends(task_, outer, threw, Shim::peek_interrupted());
      if (threw) throw TaskFailure();
      return task_;
    }

  private:
    const Actor* task_ = nullptr;
  };

  /// Returns false for a step that throws. `task` is the one that it names, or a kind.
  static bool run_step(const Instruction& instruction, const Actor* task, Executor& executor,
                       const Token* token) {
    if constexpr (CanPause<Shim>) {
      if (task != nullptr && task->is_open) task = &Open::instance_of(*task);
    }
    const Step& step = instruction.step;
    const auto before = Witness()->step_begins(&instruction, step, task, Shim::peek_interrupted());
    if (throws(step)) return false;
    // Most steps leave the state as soon as they have begun, since only these outlast them.
    const Step* const stating = step.stated ? &step : nullptr;
    auto* const callers =
        is_extended && step.action != Action::rest && step.action != Action::destroy
            ? instruction.count
            : nullptr;
    const Answer answer = attempt(instruction, task, executor, token);
    Witness()->step_ends(stating, before, answer, Shim::peek_interrupted());
    if (callers != nullptr) callers->add(-1);
    return true;
  }

  static Duration time_out_of([[maybe_unused]] const Step& step) {
    if constexpr (is_extended) {
      if (is_timed(step)) return step.within * Shim::tick;
    }
    return forever;
  }

  /// Null if the task was rejected.
  static const Future* future_of(const Actor& task) {
    if (task.handle->is_shared) task.handle->submitted.wait();
    return task.handle->future.valid() ? &task.handle->future : nullptr;
  }

  /// What a call that gives a task's result comes to, if it does not return one.
  template <class Get> static Answer result_of(Get get) {
    try {
      return get();
    } catch (const TaskFailure&) {
      return Answer::threw;
    } catch (const Abandoned&) {
      return Answer::abandoned;
    } catch (const Cancelled&) {
      return Answer::cancelled;
    } catch (const TimedOut&) {
      return Answer::timed_out;
    } catch (const Interrupted&) {
      Witness()->interrupt_seen();
      return Answer::interrupted;
    } catch (const std::logic_error&) {
      return Answer::empty;
    } catch (const std::bad_optional_access&) {
      return Answer::unstated;
    }
  }

  template <class Get> static Answer get(const Actor& task, Duration time_out, Get get_value) {
    const Doing doing(Activity::getting, &task);
    // It would only tell like states apart, in a wait that has no cause to give up.
    const bool was_done =
        (time_out != forever || Shim::peek_interrupted()) && Witness()->is_done(&task);
    const Answer answer =
        result_of([&] { return get_value() == &task ? Answer::ran : Answer::unstated; });
    Witness()->got(&task, was_done, answer);
    return answer;
  }

  static std::vector<Task> shutdown_now(Real& executor) {
    const Doing doing(Activity::stopping);
    std::vector<Task> returned = executor.shutdown_now();
    Witness()->shutdown_returned(Ctl::stop);
    TaskId previous = TaskId::none;
    for (const Task& task : returned)
      Witness()->task_returned(task.id(), std::exchange(previous, task.id()));
    return returned;
  }

  template <class Set> static Answer change_setting(const Step& step, Set set) {
    Witness()->setter_begins();
    Answer answer = Answer::ok;
    try {
      set();
    } catch (const std::invalid_argument&) {
      answer = Answer::refused;
    }
    Witness()->setter_ends(step, answer);
    return answer;
  }

private:
  static constexpr bool is_extended = Scripts::is_extended;

  static Real& real(Executor& executor) {
    if constexpr (is_extended) return executor.real();
    else return executor;
  }

  static bool throws(const Step& step) {
    if (is_extended && step.action == Action::raise_on_run)
      return Witness()->is_on_run(step.numbers[0]);
    return step.action == Action::raise;
  }

  /// Returns false if the script ends in `throw`.
  static bool run_script(const Instruction* next, Executor& executor, const Token* token) {
    while (next != nullptr) {
      const Instruction& instruction = *std::exchange(next, next->next);
      if (!run_step(instruction, instruction.task, executor, token)) return false;
    }
    return true;
  }

  static Answer attempt(const Instruction& instruction, const Actor* task, Executor& executor,
                        [[maybe_unused]] const Token* token) {
    try {
      if constexpr (is_extended) {
        const Action action = instruction.step.action;
        if (scenario::is_extended(action) && !keeps_a_future(action))
          return Executor::template Steps<Interpreter>::perform(instruction, task, executor, token);
      }
      return perform(instruction, task, executor);
    } catch (const Interrupted&) {
      Witness()->interrupt_seen();
      return Answer::interrupted;
    } catch (const RejectedExecution&) {
      return Answer::rejected;
    } catch (const TaskFailure&) { // from a task that the caller ran
      return Answer::threw;
    }
  }

  static Answer perform(const Instruction& instruction, const Actor* task, Executor& executor) {
    const Step& step = instruction.step;
    Real& pool = real(executor);
    if (keeps_a_future(step.action)) return submit(*task, step, executor);
    switch (step.action) {
    case Action::execute: execute(*task, step, executor); break;
    case Action::get: return get(*task, time_out_of(step));
    case Action::cancel: return cancel(*task, false);
    case Action::cancel_interrupt: return cancel(*task, true);
    case Action::remove: return remove(*task, pool);
    case Action::purge: purge(pool); break;
    case Action::shutdown:
      pool.shutdown();
      Witness()->shutdown_returned(Ctl::shutdown);
      break;
    case Action::shutdown_now: return drop(shutdown_now(pool));
    case Action::await: return await(pool, time_out_of(step));
    case Action::prestart: return yes_if(prestart(pool, false) > 0);
    case Action::prestart_all: return number(prestart(pool, true));
    case Action::open: instruction.gate->open(); break;
    case Action::wait: instruction.gate->wait(); break;
    case Action::wait_interrupt: this_thread::sleep_for<Shim>(forever); break;
    case Action::interrupt_self:
      Witness()->interrupts_itself();
      this_thread::interrupt<Shim>();
      break;
    case Action::rest: rest(*instruction.count); break;
    default: return change_setting(step, [&] { set(step, pool); });
    }
    return Answer::ok;
  }

  /// Not a closure, which would point to the task until the call returns, and so keep it shared.
  static TaskId hand_over(Job&& job, [[maybe_unused]] const Step& step, Executor& executor) {
    if constexpr (is_extended) return executor.execute(std::move(job), step);
    else return executor.execute(std::move(job));
  }

  static void execute(const Actor& task, const Step& step, Executor& executor) {
    Witness()->task_submitted(&task);
    if (auto* const handle = task.handle.get())
      handle->id.store(hand_over(Job(task), step, executor));
    else hand_over(Job(task), step, executor);
  }

  static Answer submit(const Actor& task, [[maybe_unused]] const Step& step, Executor& executor) {
    Witness()->task_submitted(&task);
    auto* const handle = task.handle.get();
    Future future;
    try {
      if constexpr (is_extended) future = executor.submit(Job(task), step);
      else future = executor.submit(Job(task));
    } catch (const RejectedExecution&) { // NOLINT(bugprone-empty-catch): the future stays empty
    }
    const Answer answer = future.valid() ? Answer::ok : Answer::rejected;
    if (handle == nullptr) return answer;
    if (handle->wants_id) handle->id.store(future.task_id());
    if (!handle->wants_future) return answer;
    handle->future = std::move(future);
    if (handle->is_shared) handle->submitted.open();
    return answer;
  }

  static Answer get(const Actor& task, Duration time_out) {
    const Future* const future = future_of(task);
    if (future == nullptr) return Answer::rejected;
    return get(task, time_out, [&] { return future->get(time_out); });
  }

  static Answer cancel(const Actor& task, bool may_interrupt) {
    const Future* const future = future_of(task);
    if (future == nullptr) return Answer::rejected;
    const Doing doing(Activity::cancelling, &task);
    const bool cancelled = future->cancel(may_interrupt);
    Witness()->cancel_returned(&task, may_interrupt, cancelled);
    return yes_if(cancelled);
  }

  static Answer remove(const Actor& task, Real& pool) {
    const TaskId id = task.handle->id.load();
    if (id == TaskId::none) return Answer::no;
    const Doing doing(Activity::removing, &task);
    const bool removed = pool.remove(id);
    Witness()->remove_returned(removed);
    return yes_if(removed);
  }

  static void purge(Real& pool) {
    const Doing doing(Activity::purging);
    // Ids, since the search renames those along with the tasks.
    std::array<TaskId, max_tasks> cancelled{};
    for (std::size_t count = 0; count < cancelled.size(); ++count) {
      cancelled[count] = Witness()->cancelled_in_queue(count);
      if (cancelled[count] == TaskId::none) break;
    }
    pool.purge();
    for (std::size_t index = 0; index < cancelled.size() && cancelled[index] != TaskId::none;
         ++index)
      Witness()->purge_returned(cancelled[index]);
  }

  static Answer drop(std::vector<Task> returned) {
    const Doing doing(Activity::returning);
    const Answer count = number(returned.size());
    returned.clear();
    return count;
  }

  static Answer await(Real& pool, Duration time_out) {
    const Doing doing(time_out == forever ? Activity::nothing_special : Activity::awaiting_time);
    const bool was_terminated = time_out != forever && Witness()->is_terminated();
    const bool is_terminated = pool.await_termination(time_out);
    Witness()->await_returned(is_terminated, time_out != forever && !was_terminated);
    return yes_if(is_terminated);
  }

  static int prestart(Real& pool, bool all) {
    const Doing doing(Activity::prestarting);
    const int started = all ? pool.prestart_all_core_threads() : int{pool.prestart_core_thread()};
    Witness()->prestart_returned(started, all);
    return started;
  }

  static void set(const Step& step, Real& pool) {
    if (step.action == Action::set_core) pool.set_core_pool_size(step.argument);
    else if (step.action == Action::set_max) pool.set_maximum_pool_size(step.argument);
    else if (step.action == Action::resize) pool.resize(step.argument, step.numbers[0]);
    else pool.allow_core_thread_time_out(step.argument != 0);
  }

  /// The driver counts a rest only while this thread is blocked, so it cannot miss one.
  static void rest(const typename Scripts::Count& rests) {
    const Doing doing(Activity::resting);
    rests.await(rests.load() + 1);
  }
};

} // namespace ctlpool::scenario
