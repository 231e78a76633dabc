#include "engine/cached/threads/threads.hpp"

#include <algorithm>
#include <cstring>

#include "engine/cached/threads/context_switch.hpp"
#include "engine/cached/threads/exception_abi.hpp"
#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

extern "C" {
const Frame* ctlpool_top_frame = nullptr;
void* ctlpool_exception_in_flight = nullptr;
}

Threads::Threads(UndoLog& undo, Reach& reach) : undo_(undo), reach_(reach) {
  static const support::Region stacks(max_threads * stack_size, support::Sharing::this_process,
                                      stacks_base);
  [[maybe_unused]] static const bool is_guarded = [] {
    for (int slot = 0; slot < max_threads; ++slot)
      mprotect(at(stack_bottom(slot)), stack_guard_size, PROT_NONE);
    return true;
  }();
}

ThreadSet Threads::taken() const {
  ThreadSet slots = census_.alive;
  for (const int slot : census_.retired) slots.add(slot);
  // A new thread inherits its slot's clock, which would hide a race with the thread that just left.
  slots.add(census_.last_to_end);
  slots.add(0);
  return slots;
}

ThreadSet Threads::waiting() const {
  reach_.glance_at(Glance::waiters);
  ThreadSet waiters;
  for (const int slot : census_.alive) {
    if (table_[slot].pending.operation == Operation::wake) waiters.add(slot);
  }
  return waiters;
}

ThreadSet Threads::members_of(Address group) const {
  reach_.glance_at(Glance::everybody);
  ThreadSet members;
  for (const int slot : census_.alive) {
    if (table_[slot].group == group) members.add(slot);
  }
  return members;
}

void Threads::create(int slot, void (*entry)(), const NewThread& start) {
  Thread& thread = edit(slot);
  // The slot's last thread may have ended on this schedule, and backtracking will revive it.
  undo_.save(at(stack_top(slot) - 64), 64);
  thread = {};
  thread.stack_pointer = prepare_stack(stack_top(slot), entry);
  thread.pending = {Operation::start, start};
  thread.group = start.group;
  undo_.save(census_);
  census_.alive.add(slot);
  changed_.add(slot);
}

void Threads::end_current() {
  undo_.save(census_);
  census_.alive.remove(current_);
  census_.last_to_end = current_;
  if (self().locks_held != 0) census_.retired.add(current_);
}

void Threads::end_all() {
  undo_.save(census_);
  census_.alive = {};
}

void Threads::resume(int slot) {
  Thread& thread = edit(slot);
  undo_.save(at(thread.stack_pointer), stack_top(slot) - thread.stack_pointer);
  changed_.add(slot);
  current_ = slot;

  ExceptionGlobals& exceptions = exception_globals();
  const ExceptionGlobals ours =
      std::exchange(exceptions, {thread.caught_exceptions, thread.uncaught_exceptions});
  ctlpool_top_frame = thread.top_frame;
  model_code_runs = true;
  ctlpool_switch_stack(&engine_stack_, thread.stack_pointer);
  model_code_runs = false;
  thread.top_frame = ctlpool_top_frame;
  thread.caught_exceptions = exceptions.caught;
  thread.uncaught_exceptions = exceptions.uncaught;
  exceptions = ours;

  thread.inside_opaque_code = false;
  for (const Frame* frame = thread.top_frame; frame != nullptr; frame = frame->caller)
    thread.inside_opaque_code |= frame->site->calls_opaque_code != 0;
}

void Threads::suspend() { ctlpool_switch_stack(&self().stack_pointer, engine_stack_); }

void Threads::leave() {
  ctlpool_top_frame = nullptr;
  ctlpool_exception_in_flight = nullptr;
  Address abandoned = 0;
  ctlpool_switch_stack(&abandoned, engine_stack_);
  __builtin_unreachable();
}

void Threads::before_write_to_stack(Address address, std::size_t size) {
  const int owner = stack_owner(address);
  if (owner == current_) return;
  undo_.save_around(address, size);
  undo_.save(table_[owner]);
  changed_.add(owner);
}

void Threads::for_each_word(const std::function<void(Word)>& visit) {
  self().top_frame = ctlpool_top_frame;
  for (const int slot : alive()) {
    const Thread& thread = table_[slot];
    visit(thread.value);
    std::ranges::for_each(thread.own_words, visit);
    visit(thread.caught_exceptions);
    if (slot != current_) std::ranges::for_each(thread.pending.words(), visit);
    thread.for_each_frame(
        [&](const CallSite& site, const Word* values) {
          std::for_each_n(values, site.value_count, visit);
        },
        [&](Address start, std::size_t size) {
          for (std::size_t offset = 0; offset < size; offset += word_size) {
            Word value = 0;
            std::memcpy(&value, at(start + offset), std::min(word_size, size - offset));
            visit(value);
          }
        });
  }
}

} // namespace ctlpool::engine::cached
