#include "engine/relacy/host.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "engine/relacy/run.hpp"

// Each operation first takes its step, if it needs one. Relacy's own operation then follows with
// its scheduling point turned off.
namespace ctlpool::engine::relacy::host {
namespace {

Runner& runner() { return Runner::active(); }

struct Unscheduled : rl::preemption_disabler {
  Unscheduled() : rl::preemption_disabler(rl::ctx()) {}
};

void report(Operation operation, const Handle& object, Word before = 0, Word after = 0) {
  runner().report(operation, reinterpret_cast<std::uintptr_t>(&object), before, after);
}

rl::memory_order translate(std::memory_order order) {
  switch (order) {
  case std::memory_order_relaxed: return rl::mo_relaxed;
  case std::memory_order_consume: return rl::mo_consume;
  case std::memory_order_acquire: return rl::mo_acquire;
  case std::memory_order_release: return rl::mo_release;
  case std::memory_order_acq_rel: return rl::mo_acq_rel;
  default: return rl::mo_seq_cst;
  }
}

Word read(const Cell& cell, std::memory_order order = std::memory_order_seq_cst) {
  const Unscheduled unscheduled;
  return cell.atomic->load(translate(order), RL_INFO);
}

void write(Cell& cell, Word value, std::memory_order order) {
  const Unscheduled unscheduled;
  cell.atomic->store(value, translate(order), RL_INFO);
}

Word compare_exchange(Cell& cell, Word expected, Word desired) {
  const Unscheduled unscheduled;
  cell.atomic->compare_exchange_strong(expected, desired, rl::mo_seq_cst, RL_INFO);
  return expected;
}

Cell& step_to_write(const Atomic& atomic, Operation operation, Word wanted = 0) {
  Cell& cell = runner().cell_of(atomic);
  runner().before_write(cell);
  runner().step({.operation = operation, .cell = &cell, .wanted = wanted});
  return cell;
}

void acquire(Cell& mutex) {
  const Unscheduled unscheduled;
  mutex.mutex->lock_exclusive(/*is_timed=*/false, RL_INFO);
  mutex.holder = runner().current_thread();
  ++mutex.count;
  ++runner().self().locks_held;
}

// No step: nobody can tell when, after its last operation, a thread let go.
void release(Cell& mutex) {
  const Unscheduled unscheduled;
  mutex.mutex->unlock_exclusive(RL_INFO);
  --runner().self().locks_held;
  if (--mutex.count != 0) return;
  mutex.holder = -1;
  runner().self().merge = Merge::none;
}

void notify(const Condition& condition, bool all) {
  const Cell& cell = runner().cell_of(condition);
  // Under the waiters' mutex nobody can tell when it happens.
  if (runner().self().locks_held == 0)
    runner().step({.operation = Operation::notify, .cell = &cell});
  std::array<Next*, slot_count> waits{};
  int count = 0;
  for (Slot& slot : runner().slots()) {
    if (slot.next.condition == &cell && !slot.next.notified) waits.at(count++) = &slot.next;
  }
  if (all) std::for_each_n(waits.begin(), count, [](Next* wait) { wait->notified = true; });
  else if (count > 0) waits.at(runner().choose(count))->notified = true;
  report(Operation::notify, condition);
}

} // namespace

Handle::Handle() : index_(runner().create(*this)) {}
Handle::~Handle() { runner().destroy(*this); }

// ---- Atomics

[[gnu::noinline]] Atomic::Atomic(Word value) {
  Cell& cell = runner().cell_of(*this);
  cell.site = __builtin_return_address(0);
  cell.constant = !runner().is_written(cell.site);
  cell.atomic = new (cell.storage.data()) rl::atomic<Word>();
  write(cell, value, std::memory_order_seq_cst);
}

Word Atomic::peek() const { return runner().cell_of(*this).atomic->debug_value(); }

Word Atomic::load(std::memory_order order) const {
  const Cell& cell = runner().cell_of(*this);
  if (cell.constant) runner().count_operation();
  else runner().step({.operation = Operation::load, .cell = &cell});
  const Word value = read(cell, order);
  report(Operation::load, *this, value, value);
  return value;
}

void Atomic::store(Word value, std::memory_order order) {
  Cell& cell = step_to_write(*this, Operation::store);
  const Word before = cell.atomic->debug_value();
  write(cell, value, order);
  report(Operation::store, *this, before, value);
}

Word Atomic::exchange(Word value, std::memory_order order) {
  Cell& cell = step_to_write(*this, Operation::update);
  const Unscheduled unscheduled;
  const Word before = cell.atomic->exchange(value, translate(order), RL_INFO);
  report(Operation::update, *this, before, value);
  return before;
}

bool Atomic::compare_and_set(Word expected, Word desired) {
  const Word before = compare_exchange(step_to_write(*this, Operation::update), expected, desired);
  if (before == expected) report(Operation::update, *this, before, desired);
  else report(Operation::failed_update, *this, before, before);
  return before == expected;
}

Word Atomic::update(Word (*next)(Word, int), int operand) {
  Cell& cell = step_to_write(*this, Operation::update);
  const Word before = cell.atomic->debug_value();
  const Word after = next(before, operand);
  compare_exchange(cell, before, after);
  report(Operation::update, *this, before, after);
  return before;
}

void Atomic::await(Word wanted) const {
  pause_until(wanted);
  read(runner().cell_of(*this));
}

void Atomic::pause_until(Word wanted) const {
  runner().step(
      {.operation = Operation::await, .cell = &runner().cell_of(*this), .wanted = wanted});
  report(Operation::await, *this, wanted, wanted);
}

void Atomic::await_and_set(Word expected, Word desired) {
  compare_exchange(step_to_write(*this, Operation::await, expected), expected, desired);
  report(Operation::update, *this, expected, desired);
}

// ---- Plain data

Plain::Plain() {
  Cell& cell = runner().cell_of(*this);
  cell.plain = rl::ctx().var_ctor();
  cell.plain->init(*rl::ctx().threadx_);
}

void Plain::write() {
  if (!runner().cell_of(*this).plain->store(*rl::ctx().threadx_))
    runner().abandon({Fault{.kind = FaultKind::data_race, .message = "two writes race"}});
}

// ---- Locks and conditions

Mutex::Mutex(bool recursive) {
  Cell& cell = runner().cell_of(*this);
  cell.recursive = recursive;
  cell.mutex = rl::ctx().mutex_ctor(/*is_rw=*/false, recursive, /*is_shared_recursive=*/false,
                                    /*failing_try_lock=*/false);
}

void Mutex::lock() {
  if (runner().peeking()) return;
  Cell& cell = runner().cell_of(*this);
  if (cell.recursive && cell.holder == runner().current_thread()) {
    runner().count_operation();
  } else {
    runner().step({.operation = Operation::lock, .cell = &cell});
    runner().self().merge = Merge::unless_it_can_block;
  }
  acquire(cell);
  report(Operation::lock, *this);
}

void Mutex::unlock() {
  if (runner().peeking()) return;
  release(runner().cell_of(*this));
  report(Operation::unlock, *this);
}

// As in the native shim, a waiter can be notified until it has the mutex back.
Wake Condition::wait(Mutex& mutex, const Atomic& interrupt_flag, Time deadline) {
  Slot& self = runner().self();
  if (deadline <= self.clock)
    return interrupt_flag.load() != 0 ? Wake::interrupted : Wake::timed_out;
  const Cell& condition = runner().cell_of(*this);
  Cell& lock = runner().cell_of(mutex);
  release(lock);
  report(Operation::wait, *this);
  runner().step({.operation = Operation::wake,
                 .cell = lock.count == 0 ? &lock : &condition, // or it is still ours, nested
                 .condition = &condition,
                 .interrupt_flag = &runner().cell_of(interrupt_flag),
                 .timed = deadline != never});
  const Wake wake = runner().wake_reason();
  if (self.next.notified) self.merge = Merge::unless_it_can_block; // it depends on the lock alone
  if (wake == Wake::interrupted) read(*self.next.interrupt_flag);  // which orders memory
  self.next = {};
  if (wake == Wake::timed_out) self.clock = deadline;
  acquire(lock);
  report(Operation::wake, *this, static_cast<Word>(wake));
  return wake;
}

void Condition::notify_one() { notify(*this, /*all=*/false); }
void Condition::notify_all() { notify(*this, /*all=*/true); }

// ---- Threads

Group::Group() { runner().cell_of(*this).ends = std::make_unique<Clock>(); }

Group::~Group() {
  const Cell& group = runner().cell_of(*this);
  if (group.count != 0) join_all();
  group.ends->acquire(rl::ctx().threadx_);
}

void Group::start(ThreadBody body) {
  Cell& group = runner().cell_of(*this);
  Slot& self = runner().self();
  // Only a join can tell when this happens, and a member does not join its own group.
  const bool has_outsider = std::ranges::any_of(runner().slots(), [&](const Slot& other) {
    return other.alive && &other != &self && other.group != &group;
  });
  if (has_outsider) runner().step({.operation = Operation::spawn, .cell = &group});
  else runner().count_operation();
  self.merge = Merge::none;
  runner().report(Operation::spawn, static_cast<std::uintptr_t>(runner().spawn(body, group)));
}

void Group::join_all() {
  const Cell& group = runner().cell_of(*this);
  runner().step({.operation = Operation::join, .cell = &group});
  group.ends->acquire(rl::ctx().threadx_);
  report(Operation::join, *this);
}

bool Group::contains_current() const { return runner().self().group == &runner().cell_of(*this); }

ThreadBody& self() { return runner().self().body; }
Time now() { return runner().self().clock; }
TaskId unique_id() { return runner().unique_id(); }

void await_rest() {
  runner().step({.operation = Operation::rest});
  runner().report(Operation::rest, 0);
}

} // namespace ctlpool::engine::relacy::host
