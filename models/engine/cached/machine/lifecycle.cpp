#include "engine/cached/machine/lifecycle.hpp"

#include <string>
#include <utility>

#include "engine/cached/memory/leaks.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

void Lifecycle::start_first_thread() {
  threads_.create(0, entry_, {program_.main, program_.argument, 0});
}

void Lifecycle::run_thread() {
  const NewThread start = threads_.self().pending.as<NewThread>();
  execution_.begin_at_once(Mover::neither, Operation::start);
  execution_.finish(Operation::start);
  start.body(start.argument);

  if (std::exchange(ctlpool_exception_in_flight, nullptr) != nullptr)
    execution_.fail(FaultKind::crash, "an exception is not caught");
  ctlpool_top_frame = nullptr;
  const auto has_just_used_shared_memory = [this] {
    return execution_.trailing() != nullptr && execution_.trailing()->any_to_a_shared_block();
  };
  const bool must_stop = has_just_used_shared_memory() && threads_.unjoined().is_full();
  // A thread that shares nothing is then no step at all. Its accesses stay in the state instead.
  const bool leaves_accesses = program_.mixes_accesses && !threads_.unjoined().is_full() &&
                               !threads_.unjoined().has(start.group) &&
                               threads_.self().pending.operation == Operation::start;
  const Mover mover = leaves_accesses ? Mover::both : Mover::left;
  execution_.begin(must_stop ? Mover::neither_and_first : mover, Operation::exit);
  // With weak orders, all that it did may be unknown to the others.
  const bool may_be_missed =
      program_.mixes_accesses || !assumptions_.holds(Assumption::communication_synchronises);
  if (has_just_used_shared_memory() || (may_be_missed && !threads_.unjoined().is_full()))
    threads_.unjoined().add(start.group, execution_.keep_trailing());
  if (start.group != 0) memory_.release(threads_.current(), start.group);
  execution_.finish(Operation::exit);
  threads_.end_current();
  if (threads_.have_all_ended()) look_for_leaks();
  threads_.leave();
}

int Lifecycle::free_slot() const {
  ThreadSet taken = threads_.taken();
  // A race with a thread that ended long ago may show on this schedule alone. Where that can be, a
  // thread takes only a slot whose whole past it is ordered after anyway.
  const bool may_not_inherit = program_.mixes_accesses || memory_.has_unordered_communication();
  while (may_not_inherit && taken.first_absent() < max_threads &&
         !memory_.clocks.follows(threads_.current(), taken.first_absent()))
    taken.add(taken.first_absent());
  return taken.first_absent();
}

void Lifecycle::spawn(const NewThread& start) {
  execution_.begin(Mover::left, Operation::spawn, start);
  // A group of real threads reclaims those that have ended, which orders a later start after them.
  if (free_slot() == max_threads) memory_.model.acquire(threads_.current(), start.group);
  const int slot = free_slot();
  if (slot == max_threads) execution_.reach_limit("the limit of 31 threads alive at once");
  memory_.allocator.end_set_up();
  threads_.create(slot, entry_, start);
  unstarted_.add(slot);
  // A model's groups are few and last long. If each counts as unjoined from its first thread on,
  // states do not differ by how their threads have ended.
  if (!program_.mixes_accesses && !threads_.unjoined().is_full())
    threads_.unjoined().add(start.group, {});
  memory_.heap.publish();
  memory_.model.fork(threads_.current(), slot);
  execution_.finish(Operation::spawn, slot);
}

void Lifecycle::join(Address group) {
  execution_.begin(Mover::neither_and_first, Operation::join, Join{group});
  // A program knows a thread by the address of its group, and a later thread may get the same id.
  Block* const record = memory_.accesses.require_alive(group, 1);
  if (record != nullptr && record->kind == BlockKind::collectable) memory_.heap.note_end(*record);
  memory_.model.acquire(threads_.current(), group);
  threads_.unjoined().remove(group);
  execution_.finish(Operation::join, group);
}

void Lifecycle::join_all() {
  execution_.begin(Mover::neither_and_first, Operation::join, Join{});
  memory_.model.begin_event(threads_.current(), 0);
  for (int slot = 0; slot < memory_.clocks.width(); ++slot) {
    if (slot != threads_.current())
      memory_.clocks.acquire(threads_.current(), memory_.clocks.of(slot));
  }
  threads_.unjoined().clear();
  execution_.finish(Operation::join);
}

void Lifecycle::rest() {
  execution_.begin(Mover::neither_and_first, Operation::rest);
  execution_.finish(Operation::rest);
}

void Lifecycle::yield() {
  execution_.begin(Mover::neither_and_first, Operation::yield);
  execution_.finish(Operation::yield);
}

void Lifecycle::pause() {
  execution_.begin(Mover::right, Operation::yield);
  execution_.finish(Operation::yield);
}

void Lifecycle::retire_group(Address group) {
  if (!threads_.members_of(group).empty())
    execution_.fail(FaultKind::leak,
                    "a thread is never joined: its owner is destroyed while it runs");
}

void Lifecycle::end_process(bool looks_for_leaks) {
  execution_.begin(Mover::right, Operation::exit);
  execution_.finish(Operation::exit);
  // A thread that is cut off may hold a block where only the C++ runtime can see it.
  for (const int slot : threads_.alive())
    looks_for_leaks &= threads_[slot].uncaught_exceptions == 0;
  if (looks_for_leaks) look_for_leaks();
  threads_.end_all();
  threads_.leave();
}

void Lifecycle::look_for_leaks() {
  if (!assumptions_.holds(Assumption::addresses_do_not_escape)) return; // any number may lead there
  if (!execution_.mode().unreduced && !assumptions_.holds(Assumption::nothing_leaks)) return;
  const std::span<const Block> globals = memory_.allocator.globals();
  const Block* const leak =
      find_leak(memory_.heap, globals, threads_,
                assumptions_.holds(Assumption::pointers_are_aligned) ? word_size : 1);
  if (leak == nullptr) return;
  const HostScope host;
  // A program's runtime keeps an empty block for each thread that has yet to be joined.
  std::string message = leak->size == 0 && leak->storage == Storage::unknown && !globals.empty()
                            ? "a thread has ended, and is never joined or detached"
                            : "a block of " + std::to_string(leak->size) + " bytes is never freed";
  execution_.set_halt(Halt{.fault = Fault{.kind = FaultKind::leak,
                                          .message = std::move(message),
                                          .parties = execution_.tracing().allocation()},
                           .address = leak->start});
}

} // namespace ctlpool::engine::cached
