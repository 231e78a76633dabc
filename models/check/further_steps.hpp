#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <utility>
#include <vector>

#include "check/misuse.hpp"
#include "check/pool_options.hpp"
#include "check/watched_job.hpp"
#include "scenario/interpreter.hpp"

namespace ctlpool::check {

/// In probes/probes.hpp, which each module includes.
template <class Shim> void run_probe(std::size_t index);

/// The steps that only an extended model has, but for those that keep a future.
template <class Shim, class Executor, class Interpreter> class FurtherSteps {
  using Action = scenario::Action;
  using Activity = scenario::Activity;
  using Answer = scenario::Answer;
  using Step = scenario::Step;
  using Actor = typename Interpreter::Actor;
  using Doing = typename Interpreter::Doing;
  using Instruction = typename Interpreter::Instruction;
  using Job = typename Interpreter::Job;
  using Real = typename Interpreter::Real;
  using Token = typename Interpreter::Token;

public:
  static Answer perform(const Instruction& instruction, const Actor* task, Executor& executor,
                        const Token* token) {
    const Step& step = instruction.step;
    if (needs_a_future(step.action)) return ask_future(*task, step, executor);
    if (is_a_getter(step.action)) return read(step.action, executor);
    if (sets_a_timer_policy(step.action)) return set_timer_policy(step, *executor.scheduler());
    switch (step.action) {
    case Action::try_execute: return try_execute(*task, step, executor);
    case Action::invoke_all:
    case Action::invoke_any: return invoke(instruction, executor.real());
    case Action::take_completed: return take_completed(step, executor);
    case Action::shutdown_now_and_run: return run(Interpreter::shutdown_now(executor.real()));
    case Action::close: return close(executor.real());
    case Action::destroy: destroy(*instruction.count, executor); break;
    case Action::set_keep_alive:
    case Action::set_policy:
    case Action::set_factory:
      return Interpreter::change_setting(step, [&] { set(step, executor); });
    case Action::misuse: return misuse(step, executor);
    case Action::probe: run_probe<Shim>(step.argument); break;
    case Action::interrupt: instruction.client->interrupt(); break;
    case Action::is_interrupted: return flag(this_thread::is_interrupted<Shim>());
    case Action::interrupted: return flag(this_thread::interrupted<Shim>());
    case Action::sleep: sleep(step.numbers[0]); break;
    case Action::wait_stop: wait_for_stop(*token); break;
    case Action::stop_requested: return look_at(*token);
    default: break;
    }
    return Answer::ok;
  }

private:
  // ---- Handing tasks over

  static Answer try_execute(const Actor& task, const Step& step, Executor& executor) {
    Witness<Shim>()->task_submitted(&task);
    auto* const handle = task.handle.get();
    const TaskId id = executor.try_execute(Job(task), step);
    if (handle != nullptr) handle->id.store(id);
    return scenario::yes_if(id != TaskId::none);
  }

  static Answer invoke(const Instruction& instruction, Real& pool) {
    const Instruction* const first = instruction.batch;
    if constexpr (scenario::CanPause<Shim>) {
      if (first != nullptr && first->task->is_open) return invoke_kinds(instruction, pool);
    }
    const void* const first_task = first == nullptr ? nullptr : first->task;
    const Doing doing(Activity::invoking);
    Witness<Shim>()->batch_begins(first_task, instruction.step.numbers[0]);
    const Answer answer = invoke_batch(instruction, pool);
    Witness<Shim>()->batch_ends(first_task, instruction.step, answer);
    return Witness<Shim>()->by_kind(answer);
  }

  static Answer invoke_kinds(const Instruction& instruction, Real& pool) {
    int to_come = instruction.step.numbers[0];
    std::vector<Instruction> batch(to_come);
    const Instruction* kind = instruction.batch;
    for (Instruction& entry : batch) {
      entry.task =
          &Interpreter::Open::instance_of(*std::exchange(kind, kind->next)->task, --to_come);
      entry.next = to_come > 0 ? &entry + 1 : nullptr;
      Witness<Shim>()->hold(entry.task);
    }
    const Answer answer = invoke({.step = instruction.step, .batch = batch.data()}, pool);
    for (const Instruction& entry : batch) Witness<Shim>()->let_go(entry.task);
    return answer;
  }

  static Answer invoke_batch(const Instruction& instruction, Real& pool) try {
    for (const Instruction* entry = instruction.batch; entry != nullptr; entry = entry->next) {
      if (entry->task->takes_token) return invoke_as<true>(instruction, pool);
    }
    return invoke_as<false>(instruction, pool);
  } catch (const RejectedExecution&) {
    return Answer::rejected;
  }

  template <bool TakesToken> static Answer invoke_as(const Instruction& instruction, Real& pool) {
    std::vector<WatchedJob<Shim, Interpreter, TakesToken>> jobs;
    jobs.reserve(instruction.step.numbers[0]);
    for (const Instruction* entry = instruction.batch; entry != nullptr; entry = entry->next)
      jobs.emplace_back(Job(*entry->task));
    const Duration time_out = Interpreter::time_out_of(instruction.step);
    const Answer answer = Interpreter::result_of([&] {
      if (instruction.step.action == Action::invoke_all)
        return read_futures(instruction.batch, pool.invoke_all(std::move(jobs), time_out));
      const void* const winner = pool.invoke_any(std::move(jobs), time_out);
      return Witness<Shim>()->as_answer(winner);
    });
    return answer == Answer::empty ? Answer::refused : answer;
  }

  template <class Futures>
  static Answer read_futures(const Instruction* entry, const Futures& futures) {
    Answer answer = Answer::ok;
    for (const auto& future : futures) {
      if (entry == nullptr || !future.is_done()) return Answer::unstated;
      if (Interpreter::get(*entry->task, forever, [&] { return future.get(); }) ==
          Answer::cancelled)
        answer = Answer::timed_out;
      entry = entry->next;
    }
    return entry == nullptr ? answer : Answer::unstated;
  }

  // ---- Futures

  static Answer ask_future(const Actor& task, const Step& step, Executor& executor) {
    const auto* const future = Interpreter::future_of(task);
    if (future == nullptr) return Answer::rejected;
    if (step.action == Action::take) {
      const Duration time_out = Interpreter::time_out_of(step);
      return Interpreter::get(task, time_out, [&] { return future->with_result.take(time_out); });
    }
    if (step.action == Action::remove_timer) {
      const Doing doing(Activity::removing, &task);
      const bool removed =
          future->visit([&](const auto& timer) { return executor.scheduler()->remove(timer); });
      Witness<Shim>()->remove_returned(removed);
      return scenario::yes_if(removed);
    }
    const Answer before = Witness<Shim>()->shown_by_future(&task, step.action);
    const Answer answer = future->visit([&](const auto& real) { return ask(real, step.action); });
    Witness<Shim>()->future_showed(&task, step.action, before, answer);
    return answer;
  }

  template <class Future> static Answer ask(const Future& future, Action action) {
    if (action == Action::is_done) return scenario::yes_if(future.is_done());
    if (action == Action::is_cancelled) return scenario::yes_if(future.is_cancelled());
    if (action == Action::is_periodic) return scenario::yes_if(future.is_periodic());
    return scenario::number(std::max<std::int64_t>(future.get_delay() / Shim::tick, 0));
  }

  static Answer take_completed(const Step& step, Executor& executor) {
    const Doing doing(Activity::taking_completed);
    auto& service = executor.service();
    const auto future = !is_timed(step)    ? service.take()
                        : step.within == 0 ? service.poll()
                                           : service.poll(Interpreter::time_out_of(step));
    return future ? Witness<Shim>()->took_completed(future->task_id()) : Answer::timed_out;
  }

  // ---- The end of the pool

  static Answer run(std::vector<Task> returned) {
    const Doing doing(Activity::returning);
    for (Task& task : returned) {
      try {
        std::exchange(task, {})();
      } catch (const scenario::TaskFailure&) { // NOLINT(bugprone-empty-catch): the rest run too
      }
    }
    return scenario::number(returned.size());
  }

  static Answer close(Real& pool) {
    const Doing doing(Activity::closing);
    Answer answer = Answer::ok;
    try {
      pool.close();
    } catch (const std::logic_error&) {
      answer = Answer::refused;
    }
    Witness<Shim>()->close_returned(answer);
    return answer;
  }

  /// The native shim's destructor would wait for calls that are under way. A model's does not.
  static void destroy(const typename Interpreter::Scripts::Count& callers, Executor& executor) {
    callers.await(0);
    const Doing doing(Activity::closing);
    executor.destroy();
  }

  // ---- Settings

  static Duration time_of(scenario::KeepAlive keep_alive) {
    if (keep_alive == scenario::KeepAlive::forever) return forever;
    if (keep_alive == scenario::KeepAlive::short_time) return Shim::short_time();
    return std::chrono::nanoseconds(keep_alive == scenario::KeepAlive::zero ? 0 : -1);
  }

  static void set(const Step& step, Executor& executor) {
    Real& pool = executor.real();
    if (step.action == Action::set_keep_alive)
      pool.set_keep_alive_time(time_of(static_cast<scenario::KeepAlive>(step.argument)));
    else if (step.action == Action::set_policy)
      pool.set_rejection_handler(handler_for(static_cast<scenario::Handler>(step.argument), pool));
    else pool.set_thread_factory(factory_for(static_cast<scenario::Factory>(step.argument), pool));
  }

  static typename Real::RejectionHandler handler_for(scenario::Handler handler, Real& pool) {
    if (handler == scenario::Handler::empty) return nullptr;
    if (handler == scenario::Handler::same) return pool.rejection_handler();
    return observed_handler<Shim>(handler_of<Shim>(static_cast<scenario::Policy>(handler)));
  }

  static typename Real::ThreadFactory factory_for(scenario::Factory factory, Real& pool) {
    if (factory == scenario::Factory::empty) return nullptr;
    if (factory == scenario::Factory::same) return pool.thread_factory();
    return observed_factory<Shim>([factory](Task body) -> std::unique_ptr<typename Shim::Thread> {
      if (factory == scenario::Factory::null) return nullptr;
      if (factory == scenario::Factory::working)
        return std::make_unique<typename Shim::Thread>(std::move(body));
      Witness<Shim>()->factory_throws();
      throw HookFailure();
    });
  }

  template <class Scheduler> static Answer set_timer_policy(const Step& step, Scheduler& pool) {
    const bool on = step.argument != 0;
    if (step.action == Action::continue_periodic)
      pool.set_continue_existing_periodic_tasks_after_shutdown_policy(on);
    else if (step.action == Action::execute_delayed)
      pool.set_execute_existing_delayed_tasks_after_shutdown_policy(on);
    else pool.set_remove_on_cancel_policy(on);
    return Answer::ok;
  }

  static Answer misuse(const Step& step, Executor& executor) {
    const bool refused =
        is_refused<Shim>(static_cast<scenario::Misuse>(step.argument), executor.real(),
                         executor.scheduler(), WatchedJob<Shim, Interpreter, false>());
    Witness<Shim>()->misuse_ends(refused);
    return Answer::refused;
  }

  // ---- Getters

  static Answer read(Action getter, Executor& executor) {
    const Answer before = Witness<Shim>()->shown_by_pool(getter);
    const Answer answer = reads_a_timer_policy(getter)
                              ? scenario::yes_if(read_timer_policy(getter, *executor.scheduler()))
                              : read_pool(getter, executor);
    Witness<Shim>()->pool_showed(getter, before, answer);
    return answer;
  }

  template <class Scheduler> static bool read_timer_policy(Action getter, const Scheduler& pool) {
    if (getter == Action::continues_periodic)
      return pool.continue_existing_periodic_tasks_after_shutdown_policy();
    if (getter == Action::executes_delayed)
      return pool.execute_existing_delayed_tasks_after_shutdown_policy();
    return pool.remove_on_cancel_policy();
  }

  static Answer read_pool(Action getter, Executor& executor) {
    const Real& pool = executor.real();
    using scenario::number;
    using scenario::yes_if;
    switch (getter) {
    case Action::is_shutdown: return yes_if(pool.is_shutdown());
    case Action::is_stopped: return yes_if(pool.pool().is_stopped());
    case Action::is_terminating: return yes_if(pool.is_terminating());
    case Action::is_terminated: return yes_if(pool.is_terminated());
    case Action::core_pool_size: return number(pool.core_pool_size());
    case Action::maximum_pool_size: return number(pool.maximum_pool_size());
    case Action::allows_core_thread_time_out: return yes_if(pool.allows_core_thread_time_out());
    case Action::keep_alive_time: return number(kind_of_keep_alive(pool.keep_alive_time().count()));
    case Action::pool_size: return number(pool.pool_size());
    case Action::active_count: return number(pool.active_count());
    case Action::largest_pool_size: return number(pool.largest_pool_size());
    case Action::task_count: return number(pool.task_count());
    case Action::completed_task_count: return number(pool.completed_task_count());
    case Action::queue_size: return number(pool.queue().size());
    default:
      const std::size_t room = pool.queue().remaining_capacity();
      return room > unbounded / 2 ? Answer::unbounded : number(room + executor.room_left_out());
    }
  }

  // ---- The thread itself

  static Answer flag(bool is_set) {
    if (is_set) Witness<Shim>()->interrupt_seen();
    return scenario::yes_if(is_set);
  }

  static void sleep(int ticks) {
    const Doing doing(Activity::awaiting_time);
    this_thread::sleep_for<Shim>(ticks * Shim::tick);
  }

  static Answer look_at(const Token& own) {
    const bool must_be_stopped = Witness<Shim>()->token_must_be_stopped(own.task);
    const bool is_stopped = own.token.stop_requested();
    Witness<Shim>()->token_seen(own.task, must_be_stopped, is_stopped);
    return scenario::yes_if(is_stopped);
  }

  /// As with the standard library's waits, an interrupt does not end it.
  static void wait_for_stop(const Token& own) {
    const Doing doing(Activity::awaiting_stop, own.task);
    typename Shim::template Atomic<bool> is_stopped{false};
    const std::stop_callback callback(own.token, [&] {
      Witness<Shim>()->runs_unlocked("a stop callback");
      is_stopped.store(true);
    });
    is_stopped.await(true);
    Witness<Shim>()->token_seen(own.task, true, true);
  }
};

} // namespace ctlpool::check
