#include "engine/relacy/run.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include <dlfcn.h>
#include <elf.h>

#include "engine/call_stack.hpp"
#include "engine/faults.hpp"

namespace ctlpool::engine::relacy {
namespace {

constexpr Slots bit(int slot) { return Slots{1} << static_cast<unsigned>(slot); }

bool is_gone(const Cell* cell) { return cell != nullptr && cell->handle == nullptr; }

bool is_interrupted(const Next& wait) { return wait.interrupt_flag->atomic->debug_value() != 0; }

bool can_block(Operation operation) {
  return operation == Operation::lock || operation == Operation::await ||
         operation == Operation::wake || operation == Operation::join ||
         operation == Operation::rest;
}

/// The writable segments of the program or shared object that holds `function`.
std::vector<Bytes> static_data_beside(void (*function)(void*)) {
  Dl_info module{};
  dladdr(reinterpret_cast<const void*>(function), &module);
  const auto* const base = static_cast<const std::byte*>(module.dli_fbase);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(base);
  std::vector<Bytes> data;
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(base + header.e_phoff), header.e_phnum)) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
      data.emplace_back(base + segment.p_vaddr, segment.p_memsz);
  }
  return data;
}

} // namespace

Runner::Runner(const Program& program, Observer& observer)
    : program_(program), observer_(observer), static_data_(static_data_beside(program.main)) {
  active_ = this;
}

Runner::~Runner() { active_ = nullptr; }

// ---- Threads

void Runner::serve(int slot) {
  if (slot == 0) return run_first_thread();
  // Relacy never uses a thread twice, so each of its threads serves many of the program's. Between
  // them, and from one run to the next, it waits in switch_threads().
  for (Slot& thread = slots_.at(slot);;) {
    thread.merge = Merge::unless_blocked;
    starts_.at(slot).acquire(rl::ctx().threadx_);
    run_thread(thread.body.run, thread.body.object);
    thread.group->ends->release(rl::ctx().threadx_);
    --thread.group->count;
    switch_threads();
  }
}

void Runner::run_first_thread() {
  std::fill_n(slots_.begin(), slots_used_, Slot{});
  slots_.front().alive = true;
  slots_used_ = 1;
  cells_used_ = 0;
  outcome_ = {};
  peeking_ = false;
  cells_alive_ = operations_ = time_outs_ = spurious_wakeups_ = 0;
  last_id_ = 0;
  memory_.begin_run(traced_);
  for (const Bytes segment : static_data_) memory_.watch(segment);
  observer_.begin_run(*this, traced_);
  run_thread(program_.main, program_.argument);
  if (std::ranges::any_of(slots_, &Slot::alive))
    abandon({Fault{.kind = FaultKind::leak, .message = "a thread was never joined"}});
  if (cells_alive_ != 0) {
    abandon({Fault{.kind = FaultKind::leak,
                   .message = "an atomic, a lock or a condition was never destroyed"}});
  }
  outcomes_.insert(outcome_);
}

void Runner::run_thread(void (*body)(void*), void* argument) {
  const stack_t& stack = running_thread().fiber_.fib.uc_stack;
  memory_.watch({stack.ss_sp, stack.ss_size});
  report(Operation::start, 0);
  if (std::optional<Fault> fault = run_guarded(body, argument)) abandon({std::move(fault)});
  Slot& thread = self();
  if (thread.body.object != nullptr) thread.body.destroy(thread.body.object);
  thread.alive = false;
  report(Operation::exit, 0);
}

// A thread inherits the vector clock of the one before it in its slot, which hides races between
// the two. So no slot is used twice in a run until all have been.
int Runner::take_slot() {
  if (slots_used_ < slot_count) return slots_used_++;
  const auto slot =
      static_cast<int>(std::ranges::find(slots_, false, &Slot::alive) - slots_.begin());
  if (slot == slot_count)
    abandon({.limit = Limit{"the " + std::to_string(slot_count) + " thread slots"}});
  reused_a_slot_ = true;
  return slot;
}

int Runner::spawn(ThreadBody body, Cell& group) {
  const int slot = take_slot();
  slots_.at(slot) = {.alive = true, .group = &group, .body = body};
  starts_.at(slot).iteration_begin();
  starts_.at(slot).release(rl::ctx().threadx_);
  ++group.count;
  return slot;
}

// ---- Objects

std::uint32_t Runner::create(const host::Handle& handle) {
  if (cells_used_ == cells_.size()) cells_.emplace_back();
  cells_[cells_used_] = {.handle = &handle};
  ++cells_alive_;
  return cells_used_++;
}

void Runner::destroy(const host::Handle& handle) {
  Cell& cell = cell_of(handle);
  if (cell.atomic != nullptr) std::destroy_at(cell.atomic);
  if (cell.plain != nullptr) rl::ctx().var_dtor(cell.plain);
  if (cell.mutex != nullptr) rl::ctx().mutex_dtor(cell.mutex);
  cell.handle = nullptr;
  --cells_alive_;
}

Cell& Runner::cell_of(const host::Handle& handle) {
  if (handle.index() < cells_used_) {
    if (Cell& cell = cells_[handle.index()]; cell.handle == &handle) return cell;
  }
  used_after_free();
}

void Runner::used_after_free() {
  Fault fault{.kind = FaultKind::use_after_free,
              .message = "an atomic, a lock or a condition was used after it was destroyed"};
  if (traced_) {
    fault.parties.push_back(
        {.thread = current_thread(), .doing = Doing::uses, .stack = capture_call_stack()});
  }
  abandon({std::move(fault)});
}

void Runner::before_write(const Cell& cell) {
  if (!cell.constant) return;
  written_sites_.insert(cell.site);
  abandon({.start_over = true});
}

// ---- Steps

void Runner::count_operation() {
  if (!peeking_ && ++operations_ > most_operations)
    abandon(
        {.limit = Limit{"the depth limit of " + std::to_string(most_operations) + " operations"}});
}

void Runner::step(const Next& next) {
  if (peeking_) return;
  count_operation();
  Slot& thread = self();
  thread.next = next;
  const Merge merge = std::exchange(thread.merge, Merge::none);
  if (merge == Merge::unless_it_can_block && !can_block(next.operation)) return;
  if (merge == Merge::unless_blocked && is_ready(next)) return;
  if (traced_) thread.stack = capture_call_stack();
  switch_threads();
  // Whoever destroyed one of these may have put another object at its address.
  if (is_gone(next.cell) || is_gone(next.condition)) used_after_free();
}

void Runner::switch_threads() {
  ++steps_;
  candidates_ = find_candidates();
  if (candidates_.ready == bit(current_thread()) && candidates_.sleepers == 0) return;
  const OwnExceptions own;
  rl::ctx().sched();
}

bool Runner::is_ready(const Next& next) {
  if (is_gone(next.cell) || is_gone(next.condition)) return true; // to be caught at it
  switch (next.operation) {
  case Operation::lock: return next.cell->holder < 0;
  case Operation::await: return next.cell->atomic->debug_value() == next.wanted;
  case Operation::wake: return next.cell->holder < 0 && (next.notified || is_interrupted(next));
  case Operation::join: return next.cell->count == 0;
  case Operation::rest: return false;
  default: return true;
  }
}

// Relacy's own timed waits would hide every deadlock, so hangs and rest are found here.
Candidates Runner::find_candidates() {
  Candidates found;
  Slots resting = 0;
  Slots timed = 0;
  for (int slot = 0; slot < slots_used_; ++slot) {
    if (!slots_[slot].alive) continue;
    const Next& next = slots_[slot].next;
    if (is_ready(next)) {
      found.ready |= bit(slot);
    } else if (next.operation == Operation::rest) {
      resting |= bit(slot);
    } else if (next.operation == Operation::wake && next.cell->holder < 0) {
      if (next.timed) timed |= bit(slot);
      if (spurious_wakeups_ < program_.spurious_wakeups) found.sleepers |= bit(slot);
    }
  }
  if (found.ready == 0) found.ready = resting;
  if (found.ready == 0 && (timed == 0 || !program_.time_outs_are_progress)) hang();
  may_time_out_ = found.ready == 0 || time_outs_ < most_time_outs;
  if (may_time_out_) found.sleepers |= timed;
  else if (timed != 0) withheld_a_time_out_ = true;
  return found;
}

Wake Runner::wake_reason() {
  const Next& wait = self().next;
  if (wait.notified) return Wake::notified;
  const bool interrupted = is_interrupted(wait);
  const bool has_cause = interrupted || (wait.timed && may_time_out_);
  if (spurious_wakeups_ < program_.spurious_wakeups && (!has_cause || choose(2) == 1)) {
    ++spurious_wakeups_;
    return Wake::notified;
  }
  if (interrupted) return Wake::interrupted;
  ++time_outs_;
  return Wake::timed_out;
}

// ---- The observer

void Runner::report(Operation operation, std::uintptr_t object, host::Word before,
                    host::Word after) {
  if (!traced_ || peeking_) return;
  memory_.count_event();
  observer_.on_event({.thread = current_thread(),
                      .operation = operation,
                      .object = object,
                      .before = before,
                      .after = after,
                      .stack = capture_call_stack()});
}

void Runner::fail(int code, const std::function<std::string()>& describe) {
  Fault fault{.kind = FaultKind::observed, .code = code, .message = describe()};
  if (self().next.operation == Operation::rest) fault.parties = waiting_threads();
  abandon({std::move(fault)});
}

int Runner::choose(int count) {
  return count <= 1 ? 0 : static_cast<int>(rl::rand(static_cast<unsigned>(count)));
}

void Runner::peek(void (*look)(void*), void* argument) {
  const bool was_peeking = std::exchange(peeking_, true);
  look(argument);
  peeking_ = was_peeking;
}

std::vector<Party> Runner::waiting_threads() const {
  std::vector<Party> parties;
  for (int slot = 0; traced_ && slot < slots_used_; ++slot) {
    const Slot& thread = slots_.at(slot);
    if (!thread.alive || thread.next.operation == Operation::rest) continue;
    Party party{.thread = slot, .doing = waiting_in(thread.next.operation), .stack = thread.stack};
    if (thread.next.cell != nullptr && thread.next.cell->holder >= 0)
      party.holder = thread.next.cell->holder;
    parties.push_back(std::move(party));
  }
  return parties;
}

void Runner::hang() {
  Fault fault = judge_hang(observer_);
  fault.parties = waiting_threads();
  abandon({std::move(fault)});
}

void Runner::abandon(Abandoned why) {
  abandoned_ = std::move(why);
  rl::ctx().fail_test("", rl::test_result_user_assert_failed, RL_INFO);
  std::abort(); // Relacy never comes back to a run that has failed
}

} // namespace ctlpool::engine::relacy
