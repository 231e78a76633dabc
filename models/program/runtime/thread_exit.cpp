// What a thread runs as it ends.

#include <climits>
#include <utility>

#include "engine/cached/abi/tag_abi.hpp"
#include "program/runtime/holds.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

struct ExitAction {
  ExitStage stage;
  void (*function)(void*);
  void* argument;
  ExitAction* next;
};

thread_local ExitAction* exit_actions = nullptr; // newest first

/// Takes the actions of one stage out of a list, in their order, and puts them before `taken`.
ExitAction* take_all(ExitAction** link, ExitStage stage, ExitAction* taken = nullptr) {
  ExitAction** end = &taken;
  while (ExitAction* const action = *link) {
    if (action->stage != stage) {
      link = &action->next;
      continue;
    }
    *link = std::exchange(action->next, *end);
    *end = action;
    end = &action->next;
  }
  return taken;
}

void run(ExitAction** link) {
  const ExitAction action = **link;
  delete std::exchange(*link, action.next);
  ctlpool_unseal_variable(action.argument); // it may be a const variable and its destructor
  action.function(action.argument);
}

/// A destructor may construct another thread_local, which is then the next to go.
void destroy_thread_locals() {
  for (ExitAction** link = &exit_actions; *link != nullptr;) {
    if ((*link)->stage != ExitStage::thread_locals) {
      link = &(*link)->next;
      continue;
    }
    run(link);
    link = &exit_actions;
  }
}

void run_in_any_order(ExitAction* actions) {
  while (actions != nullptr) {
    int count = 0;
    for (const ExitAction* action = actions; action != nullptr; action = action->next) ++count;
    if (count > UCHAR_MAX) ctlpool_reach_limit("the limit of 255 actions at a thread's exit");
    ExitAction** link = &actions;
    for (int skipped = count > 1 ? ctlpool_sched_choose(count) : 0; skipped > 0; --skipped)
      link = &(*link)->next;
    run(link);
  }
}

} // namespace

namespace ctlpool::runtime {

void at_thread_exit(ExitStage stage, void (*function)(void*), void* argument) {
  exit_actions = new_unowned<ExitAction>({stage, function, argument, exit_actions});
}

void end_thread_by_exit() {
  destroy_thread_locals();
  run_in_any_order(take_all(&exit_actions, ExitStage::notifications));
}

/// As in glibc, the keys come after the thread_locals, and a value that is set again gets four
/// turns. libstdc++ sends its notifications from a key of its own.
void end_thread() {
  destroy_thread_locals();
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS && exit_actions != nullptr; ++round) {
    run_in_any_order(take_all(&exit_actions, ExitStage::keys,
                              take_all(&exit_actions, ExitStage::notifications)));
  }
  require_no_cpp_mutex_held();
}

void require_no_cpp_mutex_held() {
  if (!cpp_holds.empty()) ctlpool_misused("a thread ends while it holds a C++ mutex");
}

} // namespace ctlpool::runtime

extern "C" int model___cxa_thread_atexit(void (*function)(void*), void* argument,
                                         void* /*library*/) {
  at_thread_exit(ExitStage::thread_locals, function, argument);
  return 0;
}
