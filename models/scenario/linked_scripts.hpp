#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "scenario/gate.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::scenario {

/// The way to a client's thread, which may not have begun or may have ended.
template <class Shim> class Interruptible {
public:
  void interrupt() {
    const std::lock_guard lock(mutex_);
    if (thread_ != nullptr) thread_->interrupt();
    else is_pending_ = true;
  }
  /// Null when the client ends.
  void runs_on(typename Shim::Thread* thread) {
    const std::lock_guard lock(mutex_);
    thread_ = thread;
    if (std::exchange(is_pending_, false) && thread != nullptr) thread->interrupt();
  }

private:
  typename Shim::Mutex mutex_;
  typename Shim::Thread* thread_ = nullptr;
  bool is_pending_ = false;
};

/// A scenario's scripts in the form in which they run: linked lists with no names or indices in
/// them. A thread's place in its script is thus a pointer to what it has left to do, and two
/// threads with like work left are alike. The witness knows tasks and steps by their addresses.
template <class Shim, class Witness, class Executor> class LinkedScripts {
public:
  using Gate = scenario::Gate<Shim>;
  using Count = typename Shim::template Atomic<int>;
  /// A task's result is its own address.
  using Future = typename Executor::template Future<const void*>;

  /// What execute or submit returned, for the other steps that name the task.
  struct Handle {
    typename Shim::template Atomic<TaskId> id{TaskId::none};
    bool wants_id = false;
    bool wants_future = false;
    bool is_shared = true; // if not, only the thread that hands the task over uses it
    Future future;         // stays empty if the task was rejected
    Gate submitted;
  };

  struct Instruction;

  /// A client or a task.
  struct Actor {
    const Instruction* script = nullptr;
    Executor* executor = nullptr;
    std::unique_ptr<Handle> handle{};
    Interruptible<Shim>* interruptible = nullptr; // of a client that a step interrupts
    int label = 0; // sets a task apart from like ones, if the scenario expects something of it
    bool takes_token = false;
    bool is_open = false; // as in Script
  };

  struct Instruction {
    static constexpr int no_place = -1;

    Step step{}; // its argument is 0 if that is a task, a gate or a client
    const Instruction* next = nullptr;
    Actor* task = nullptr;
    const Instruction* batch = nullptr; // of an invoke: a list with one entry for each task
    Gate* gate = nullptr;
    Interruptible<Shim>* client = nullptr;
    /// For `rest`, the rests so far. For `destroy`, and for the last step by which another client
    /// calls the pool, the clients that have yet to take that step.
    Count* count = nullptr;
    int place = no_place; // where an open client keeps its latest task of this kind
  };

  // No vector here grows, since the code for that would be compiled into every model.
  LinkedScripts(const Scenario& scenario, Executor& executor)
      : gates_(scenario.gates.size()), tasks_(scenario.tasks.size()),
        clients_(scenario.clients.size()), instructions_(most_instructions(scenario)) {
    for (std::unique_ptr<Gate>& gate : gates_) gate = std::make_unique<Gate>();
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      tasks_[task] = std::make_unique<Actor>();
      tasks_[task]->executor = &executor;
      tasks_[task]->label = Witness()->name_task(tasks_[task].get(), static_cast<int>(task));
    }
    for (std::size_t client = 0; client < clients_.size(); ++client) {
      clients_[client] = std::make_unique<Actor>();
      clients_[client]->executor = &executor;
      Witness()->name_client(clients_[client].get(), scenario.clients[client]);
    }
    if (Witness()->uses(Action::rest)) rests_ = std::make_unique<Count>(0);
    if (is_extended && Witness()->uses(Action::destroy)) callers_ = std::make_unique<Count>(0);
    for (std::size_t task = 0; task < tasks_.size(); ++task)
      link(scenario.tasks[task], *tasks_[task], false);
    for (std::size_t client = 0; client < clients_.size(); ++client)
      link(scenario.clients[client], *clients_[client], is_extended && callers_);
  }

  static constexpr bool is_extended = requires(Executor executor) { executor.real(); };

  [[nodiscard]] const std::vector<std::unique_ptr<Actor>>& clients() const { return clients_; }
  /// Lets the clients that are in a `rest` go on.
  void end_rest() { rests_->add(1); }

private:
  static std::size_t most_instructions(const Scenario& scenario) {
    std::size_t count = 0;
    for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
      for (const Script& script : *scripts) {
        for (const Step& step : script.steps)
          count += invokes(step.action) ? 1 + step.numbers[0] : 1;
      }
    }
    return count;
  }

  Instruction& add_instruction(const Instruction* next) {
    Instruction& instruction = *(instructions_[linked_++] = std::make_unique<Instruction>());
    instruction.next = next;
    return instruction;
  }

  void link(const Script& script, Actor& actor, bool marks_last_call) {
    actor.is_open = script.is_open;
    for (std::size_t index = script.steps.size(); index-- > 0;) {
      const Step& step = script.steps[index];
      Instruction& instruction = add_instruction(actor.script);
      instruction.step = step;
      if (script.is_open) instruction.place = Witness()->place_for_latest(script, step);
      if (names_a_task(step.action)) instruction.task = &task_for(instruction.step);
      else if (names_a_gate(step.action))
        instruction.gate = gates_[std::exchange(instruction.step.argument, 0)].get();
      else if (step.action == Action::rest) instruction.count = rests_.get();
      if constexpr (is_extended) {
        link_further(instruction);
        actor.takes_token |= needs_a_token(step.action);
        if (calls_the_pool(step.action) && std::exchange(marks_last_call, false)) {
          instruction.count = callers_.get();
          if (step.action != Action::destroy) callers_->add(1);
        }
      }
      actor.script = &instruction;
      Witness()->name_step(&instruction, step);
    }
  }

  void link_further(Instruction& instruction) {
    Step& step = instruction.step;
    if (step.action == Action::interrupt) {
      Actor& client = *clients_[std::exchange(step.argument, 0)];
      if (client.interruptible == nullptr)
        client.interruptible =
            interruptibles_.emplace_back(std::make_unique<Interruptible<Shim>>()).get();
      instruction.client = client.interruptible;
    } else if (invokes(step.action)) {
      const int first = std::exchange(step.argument, 0);
      for (int task = first + step.numbers[0]; task-- > first;) {
        Instruction& entry = add_instruction(instruction.batch);
        entry.task = tasks_[task].get();
        instruction.batch = &entry;
      }
    }
  }

  Actor& task_for(Step& step) {
    Actor& task = *tasks_[std::exchange(step.argument, 0)];
    if (hands_over(step.action)) return task;
    if (!task.handle) task.handle = std::make_unique<Handle>();
    (step.action == Action::remove ? task.handle->wants_id : task.handle->wants_future) = true;
    return task;
  }

  std::vector<std::unique_ptr<Gate>> gates_;
  std::vector<std::unique_ptr<Actor>> tasks_;
  std::vector<std::unique_ptr<Actor>> clients_;
  std::vector<std::unique_ptr<Instruction>> instructions_;
  std::size_t linked_ = 0; // of those
  std::vector<std::unique_ptr<Interruptible<Shim>>> interruptibles_;
  std::unique_ptr<Count> rests_;
  std::unique_ptr<Count> callers_;
};

} // namespace ctlpool::scenario
