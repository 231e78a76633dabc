#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ctlpool/executor.hpp"
#include "scenario/activity.hpp"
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
template <class Shim, class Witness> class Interpreter {
public:
  using Executor = BasicThreadPoolExecutor<Shim>;

  class Gate {
  public:
    void open() {
      const std::lock_guard lock(mutex_);
      is_open_ = true;
      opened_.notify_all();
    }
    void wait() {
      std::unique_lock lock(mutex_);
      this_thread::wait_until<Shim>(opened_, lock, Shim::deadline_after(forever),
                                    [this] { return is_open_; });
    }

  private:
    typename Shim::Mutex mutex_;
    typename Shim::Condition opened_;
    bool is_open_ = false;
  };

  /// What execute or submit returned, for the other steps that name the task.
  struct Handle {
    typename Shim::template Atomic<TaskId> id{TaskId::none};
    bool wants_id = false;
    bool wants_future = false;
    BasicFuture<Shim, int> future; // stays empty if the task was rejected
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
    Action action{};
    int number = 0;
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
  static constexpr int task_result = 42;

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

  /// Tells the witness why this thread may be destroying tasks, or what it waits for.
  class Doing {
  public:
    explicit Doing(Activity activity, const Actor* task = nullptr)
        : outer_(Witness()->enter(activity, task)) {}
    Doing(const Doing&) = delete;
    Doing& operator=(const Doing&) = delete;
    ~Doing() { Witness()->enter(outer_, nullptr); }

  private:
    Activity outer_;
  };

  const Instruction* link(const Script& script) {
    const Instruction* next = nullptr;
    for (std::size_t index = script.steps.size(); index-- > 0;) {
      const Step& step = script.steps[index];
      auto instruction = std::make_unique<Instruction>();
      instruction->action = step.action;
      instruction->next = next;
      if (names_a_task(step.action)) instruction->task = &task_for(step);
      else if (names_a_gate(step.action)) instruction->gate = gates_[step.argument].get();
      else instruction->number = step.argument;
      next = instructions_.emplace_back(std::move(instruction)).get();
      Witness()->name_step(next, step);
    }
    return next;
  }

  Actor& task_for(const Step& step) {
    Actor& task = *tasks_[step.argument];
    if (step.action == Action::execute || step.action == Action::submit) return task;
    if (!task.handle) task.handle = std::make_unique<Handle>();
    (step.action == Action::remove ? task.handle->wants_id : task.handle->wants_future) = true;
    return task;
  }

  /// Returns false if the script ends in `throw`.
  static bool run_script(const Instruction* next, Executor& executor) {
    while (next != nullptr) {
      const Instruction& instruction = *std::exchange(next, next->next);
      Witness()->step_begins(&instruction);
      if (instruction.action == Action::raise) return false;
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
    switch (instruction.action) {
    case Action::execute: return execute(*instruction.task, executor);
    case Action::submit: return submit(*instruction.task, executor);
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
    case Action::core_timeout: return change_setting(instruction.action, instruction.number, pool);
    case Action::prestart: return static_cast<void>(pool.prestart_core_thread());
    case Action::prestart_all: return prestart_all(pool);
    case Action::open: return instruction.gate->open();
    case Action::wait: return instruction.gate->wait();
    case Action::wait_interrupt: return this_thread::sleep_for<Shim>(forever);
    case Action::interrupt_self:
      Witness()->interrupts_itself();
      return this_thread::interrupt<Shim>();
    case Action::raise: return;
    }
  }

  static void execute(const Actor& task, Executor& executor) {
    Witness()->task_submitted(&task);
    if (Handle* const handle = task.handle.get()) handle->id.store(executor.execute(Job(task)));
    else executor.execute(Job(task));
  }

  static void submit(const Actor& task, Executor& executor) {
    Witness()->task_submitted(&task);
    Handle* const handle = task.handle.get();
    BasicFuture<Shim, int> future;
    try {
      future = executor.submit(Job(task));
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

  static void change_setting(Action action, int value, BasicPool<Shim>& pool) {
    Witness()->setting_changes(action, value);
    bool accepted = true;
    try {
      if (action == Action::set_core) pool.set_core_pool_size(value);
      else if (action == Action::set_max) pool.set_maximum_pool_size(value);
      else pool.allow_core_thread_time_out(value != 0);
    } catch (const std::invalid_argument&) {
      accepted = false;
    }
    Witness()->setting_changed(accepted);
  }

  std::vector<std::unique_ptr<Gate>> gates_;
  std::vector<std::unique_ptr<Actor>> tasks_;
  std::vector<std::unique_ptr<Actor>> clients_;
  std::vector<std::unique_ptr<Instruction>> instructions_;
};

} // namespace ctlpool::scenario
