#pragma once

#include <array>
#include <memory>
#include <utility>

#include "scenario/linked_scripts.hpp"

namespace ctlpool::scenario {

/// A shim whose engine can search an open scenario.
template <class Shim>
concept CanPause = requires { Shim::pause(); };

/// A client that makes any calls of its menu, and the tasks that are made of a kind.
template <class Shim, class Witness, class Interpreter> class OpenClient {
  using Actor = typename Interpreter::Actor;
  using Instruction = typename Interpreter::Instruction;
  using Handle = typename Interpreter::Scripts::Handle;

public:
  static void run(const Actor& client) {
    Latest latest{};
    while (const Instruction* const call = choose(client.script, latest))
      make(*call, latest, client);
    for (Actor*& task : latest) let_go(task);
  }

  /// A new task, with one hold on it, which its Job takes over. Threads let go of it in no order
  /// that a race check could see, so the witness frees it. `to_come`: the rest of its batch.
  static Actor& instance_of(const Actor& kind, int to_come = 0) {
    if (!Witness()->has_room_for_a_task()) Shim::pause(); // what comes before the cut counts
    [[maybe_unused]] const typename Shim::Collectable collectable;
    auto* const task = new Actor{.script = kind.script,
                                 .executor = kind.executor,
                                 .label = kind.label,
                                 .takes_token = kind.takes_token};
    Witness()->name_instance(task, &kind, to_come);
    return *task;
  }

private:
  /// For each kind that the menu goes back to: the last task, if the pool accepted it.
  using Latest = std::array<Actor*, max_kinds_kept>;

  /// Leaves out a call that has no task to be about, or that would wait for a shutdown which
  /// nobody owes.
  static bool is_on_offer(const Instruction& call, const Latest& latest) {
    const Step& step = call.step;
    if (tasks_handed_over_by(step) > 0) return Witness()->has_room_for_a_task();
    if (call.place != Instruction::no_place) return latest[call.place] != nullptr;
    return step.action != Action::await || is_timed(step) || Witness()->is_shut_down();
  }

  /// Null if the client stops. It chooses only once it is scheduled, so being idle is one state.
  static const Instruction* choose(const Instruction* menu, const Latest& latest) {
    Witness()->client_idles();
    Shim::pause();
    int offered = 0;
    for (const Instruction* call = menu; call != nullptr; call = call->next)
      offered += is_on_offer(*call, latest) ? 1 : 0;
    int chosen = Witness()->choose_call(offered);
    for (const Instruction* call = menu; chosen > 0; call = call->next) {
      if (is_on_offer(*call, latest) && --chosen == 0) return call;
    }
    return nullptr;
  }

  static void make(const Instruction& call, Latest& latest, const Actor& client) {
    Witness()->call_chosen(call.step, call.task);
    const bool is_kept = call.place != Instruction::no_place;
    const bool renews = is_kept && hands_over(call.step.action);
    if (renews) renew(latest[call.place], *call.task);
    Interpreter::run_step(call, is_kept ? latest[call.place] : call.task, *client.executor,
                          nullptr);
    if (renews && !was_accepted(*latest[call.place]->handle)) let_go(latest[call.place]);
  }

  static void renew(Actor*& task, const Actor& kind) {
    let_go(task);
    task = &instance_of(kind);
    Witness()->hold(task);
    task->handle = std::make_unique<Handle>();
    task->handle->wants_id = kind.handle->wants_id;
    task->handle->wants_future = kind.handle->wants_future;
    task->handle->is_shared = false;
  }

  static bool was_accepted(const Handle& handle) {
    return handle.wants_future ? handle.future.valid() : handle.id.load() != TaskId::none;
  }

  static void let_go(Actor*& task) {
    if (task == nullptr) return;
    task->handle.reset();
    Witness()->let_go(std::exchange(task, nullptr));
  }
};

} // namespace ctlpool::scenario
