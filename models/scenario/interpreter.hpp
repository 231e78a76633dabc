#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ctlpool/executor.hpp"
#include "scenario/activity.hpp"
#include "scenario/gate.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::scenario {

/// What the step `throw` throws.
struct TaskFailure : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the scenario's step `throw`"; }
};

/// Runs a scenario's scripts against an executor, on any shim. `Witness()->event(...)` hears of
/// all that happens; tasks and steps are known to it by their addresses.
///
/// The scripts are linked lists with no names or numbers in them. A thread's place in its script is
/// thus a pointer to what it has left to do, and two threads with like work left are alike.
///
/// An `Executor` that has `perform(step)` is extended: it performs the steps that only it has, and
/// is told by which step a task is handed over.
template <class Shim, class Witness, class Executor = BasicThreadPoolExecutor<Shim>>
class Interpreter {
public:
  using Gate = scenario::Gate<Shim>;
  using Future = typename Executor::template Future<int>;

  /// What execute or submit returned, for the other steps that name the task.
  struct Handle {
    typename Shim::template Atomic<TaskId> id{TaskId::none};
    bool wants_id = false;
    bool wants_future = false;
    Future future; // stays empty if the task was rejected
    Gate submitted;
  };

  struct Instruction;

  /// A client or a task.
  struct Actor {
    const Instruction* script = nullptr;
    Executor* executor = nullptr;
    std::unique_ptr<Handle> handle;
  };

  struct Instruction {
    Step step{}; // its argument is 0 if that is a task or a gate
    const Instruction* next = nullptr;
    Actor* task = nullptr;
    Gate* gate = nullptr;
  };

  Interpreter(const Scenario& scenario, Executor& executor) {
    for (std::size_t gate = 0; gate < scenario.gates.size(); ++gate)
      gates_.push_back(std::make_unique<Gate>());
    for (std::size_t task = 0; task < scenario.tasks.size(); ++task) {
      tasks_.push_back(std::make_unique<Actor>(Actor{nullptr, &executor, nullptr}));
      Witness()->name_task(tasks_.back().get(), static_cast<int>(task));
    }
    for (std::size_t task = 0; task < scenario.tasks.size(); ++task)
      tasks_[task]->script = link(scenario.tasks[task]);
    for (const Script& client : scenario.clients) {
      clients_.push_back(std::make_unique<Actor>(Actor{link(client), &executor, nullptr}));
      Witness()->name_client(clients_.back().get(), client);
    }
  }

  [[nodiscard]] const std::vector<std::unique_ptr<Actor>>& clients() const { return clients_; }

  static void run_client(const Actor& client) {
    Witness()->client_begins(&client);
    run_script(client.script, *client.executor);
    Witness()->client_ends();
  }

private:
  using Doing = scenario::Doing<Witness>;

  static constexpr int task_result = 42;
  static constexpr bool is_extended = requires(Executor executor) { executor.perform(Step()); };

  /// The callable that the pool gets.
  class Job {
  public:
    explicit Job(const Actor& task) : task_(&task) {}
    Job(Job&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
    Job& operator=(Job&&) = delete;
    ~Job() {
      if (task_ != nullptr) Witness()->task_dropped(task_);
    }

    int operator()() const {
      const Activity outer = Witness()->task_begins(task_, Shim::peek_interrupted());
      const bool threw = !run_script(task_->script, *task_->executor);
      // A real operation, so that other threads can act while even an empty task is running.
      static_cast<void>(this_thread::is_interrupted<Shim>());
      Witness()->task_ends(task_, outer, threw, Shim::peek_interrupted());
      if (threw) throw TaskFailure();
      return task_result;
    }

  private:
    const Actor* task_;
  };

  const Instruction* link(const Script& script) {
    const Instruction* next = nullptr;
    for (std::size_t index = script.steps.size(); index-- > 0;) {
      const Step& step = script.steps[index];
      auto instruction = std::make_unique<Instruction>();
      instruction->step = step;
      instruction->next = next;
      if (names_a_task(step.action)) instruction->task = &task_for(step);
      else if (names_a_gate(step.action)) instruction->gate = gates_[step.argument].get();
      if (names_a_task(step.action) || names_a_gate(step.action)) instruction->step.argument = 0;
      next = instructions_.emplace_back(std::move(instruction)).get();
      Witness()->name_step(next, step);
    }
    return next;
  }

  Actor& task_for(const Step& step) {
    Actor& task = *tasks_[step.argument];
    if (hands_over(step.action)) return task;
    if (!task.handle) task.handle = std::make_unique<Handle>();
    (step.action == Action::remove ? task.handle->wants_id : task.handle->wants_future) = true;
    return task;
  }

  static bool throws(const Step& step) {
    if (is_extended && step.action == Action::raise_on_run)
      return Witness()->is_on_run(step.numbers[0]);
    return step.action == Action::raise;
  }

  /// Returns false if the script ends in `throw`.
  static bool run_script(const Instruction* next, Executor& executor) {
    while (next != nullptr) {
      const Instruction& instruction = *std::exchange(next, next->next);
      Witness()->step_begins(&instruction);
      if (throws(instruction.step)) return false;
      try {
        perform(instruction, executor);
      } catch (const Interrupted&) {
        Witness()->interrupt_seen();
      } catch (const RejectedExecution&) { // NOLINT(bugprone-empty-catch): the task's fate tells
      } catch (const TaskFailure&) {       // NOLINT(bugprone-empty-catch): from a caller-run task
      }
    }
    return true;
  }

  static void perform(const Instruction& instruction, Executor& executor) {
    auto& pool = executor.pool();
    switch (instruction.step.action) {
    case Action::execute: return execute(*instruction.task, instruction.step, executor);
    case Action::submit:
    case Action::schedule:
    case Action::schedule_at_fixed_rate:
    case Action::schedule_with_fixed_delay:
    case Action::submit_to_service: return submit(*instruction.task, instruction.step, executor);
    case Action::get: return get(*instruction.task);
    case Action::cancel: return cancel(*instruction.task->handle, false);
    case Action::cancel_interrupt: return cancel(*instruction.task->handle, true);
    case Action::remove: return remove(*instruction.task, pool);
    case Action::purge: return pool.purge();
    case Action::shutdown: pool.shutdown(); return Witness()->shutdown_returned(Ctl::shutdown);
    case Action::shutdown_now: return shutdown_now(pool);
    case Action::await:
      pool.await_termination();
      return Witness()->shutdown_returned(Ctl::terminated);
    case Action::set_core:
    case Action::set_max:
    case Action::resize:
    case Action::core_timeout: return change_setting(instruction.step, pool);
    case Action::prestart: return static_cast<void>(pool.prestart_core_thread());
    case Action::prestart_all: return prestart_all(pool);
    case Action::open: return instruction.gate->open();
    case Action::wait: return instruction.gate->wait();
    case Action::wait_interrupt: return this_thread::sleep_for<Shim>(forever);
    case Action::interrupt_self:
      Witness()->interrupts_itself();
      return this_thread::interrupt<Shim>();
    case Action::raise:
    case Action::raise_on_run: return;
    case Action::continue_periodic:
    case Action::execute_delayed:
    case Action::remove_on_cancel:
    case Action::take_completed:
      if constexpr (is_extended) executor.perform(instruction.step);
    }
  }

  static void execute(const Actor& task, [[maybe_unused]] const Step& step, Executor& executor) {
    const auto hand_over = [&] {
      if constexpr (is_extended) return executor.execute(Job(task), &task, step);
      else return executor.execute(Job(task));
    };
    Witness()->task_submitted(&task);
    if (Handle* const handle = task.handle.get()) handle->id.store(hand_over());
    else hand_over();
  }

  static void submit(const Actor& task, [[maybe_unused]] const Step& step, Executor& executor) {
    Witness()->task_submitted(&task);
    Handle* const handle = task.handle.get();
    Future future;
    try {
      if constexpr (is_extended) future = executor.submit(Job(task), &task, step);
      else future = executor.submit(Job(task));
    } catch (const RejectedExecution&) { // NOLINT(bugprone-empty-catch): the future stays empty
    }
    if (handle == nullptr) return;
    if (handle->wants_id) handle->id.store(future.task_id());
    if (!handle->wants_future) return;
    handle->future = std::move(future);
    handle->submitted.open();
  }

  static void get(const Actor& task) {
    task.handle->submitted.wait();
    if (!task.handle->future.valid()) return;
    const Doing doing(Activity::getting, &task);
    try {
      const bool is_right = task.handle->future.get() == task_result;
      Witness()->got(&task, is_right ? Fate::ran : Fate::none);
    } catch (const TaskFailure&) {
      Witness()->got(&task, Fate::threw);
    } catch (const Cancelled&) {
      Witness()->got(&task, Fate::cancelled);
    } catch (const std::bad_optional_access&) {
      Witness()->got(&task, Fate::none);
    }
  }

  static void cancel(Handle& handle, bool may_interrupt) {
    handle.submitted.wait();
    if (handle.future.valid()) handle.future.cancel(may_interrupt);
  }

  static void remove(const Actor& task, BasicPool<Shim>& pool) {
    const TaskId id = task.handle->id.load();
    if (id == TaskId::none) return;
    const Doing doing(Activity::removing, &task);
    pool.remove(id);
  }

  static void shutdown_now(BasicPool<Shim>& pool) {
    std::vector<Task> returned = pool.shutdown_now();
    Witness()->shutdown_returned(Ctl::stop);
    const Doing doing(Activity::returning);
    returned.clear();
  }

  static void prestart_all(BasicPool<Shim>& pool) {
    const Doing doing(Activity::prestarting);
    pool.prestart_all_core_threads();
  }

  static void change_setting(const Step& step, BasicPool<Shim>& pool) {
    const Action action = step.action;
    const int value = step.argument;
    try {
      if (action == Action::set_core) pool.set_core_pool_size(value);
      else if (action == Action::set_max) pool.set_maximum_pool_size(value);
      else if (action == Action::resize) pool.resize(value, step.numbers[0]);
      else pool.allow_core_thread_time_out(value != 0);
    } catch (const std::invalid_argument&) {
      Witness()->setting_refused();
    }
  }

  std::vector<std::unique_ptr<Gate>> gates_;
  std::vector<std::unique_ptr<Actor>> tasks_;
  std::vector<std::unique_ptr<Actor>> clients_;
  std::vector<std::unique_ptr<Instruction>> instructions_;
};

} // namespace ctlpool::scenario
