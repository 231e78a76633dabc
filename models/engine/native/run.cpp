#include "engine/native/run.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "engine/call_stack.hpp"
#include "engine/faults.hpp"

namespace ctlpool::engine::native {
namespace {

using ctlpool::native::never;

constexpr auto budget_poll = std::chrono::milliseconds(10);
constexpr auto patience = std::chrono::seconds(5); // for a thread that performs no operation

/// Some threads run freely and some crawl, so that one can get far ahead of another.
constexpr auto delay_rates = std::to_array<unsigned>({1000, 1000, 32, 8, 3});

constexpr host::Wait for_our_turn{.operation = Operation::yield,
                                  .is_over = [](const void*) { return true; }};

} // namespace

Local& local() {
  thread_local Local mine;
  return mine;
}

Run::Run(const Program& program, Observer& observer, std::uint64_t seed)
    : program_(program), observer_(observer), spurious_wakeups_(program.spurious_wakeups),
      seeds_(seed) {}

Ending Run::perform(Budget& budget, std::uint64_t runs_so_far) {
  local() = {.run = this, .peeking = true}; // this thread only ever looks
  // A run cannot be repeated, so each is traced in case it is the one that fails.
  observer_.begin_run(*this, /*traced=*/true);
  launch({}, program_.main, program_.argument);
  Lock lock(mutex_);
  while (!quieter_.wait_for(lock, budget_poll, [this] { return ending_ || all_have_stopped(); })) {
    if (budget.spent(runs_so_far)) end({.limit = budget.limit()});
  }
  quieter_.wait_for(lock, patience, [this] { return all_have_stopped(); });
  const bool hung = hung_;
  Ending ending = ending_.value_or(Ending{});
  lock.unlock();
  if (hung) ending.fault = explain_hang();
  return ending;
}

bool Run::all_have_stopped() const {
  return std::ranges::all_of(slots_, [](const Slot& slot) { return !slot.alive || slot.stuck; });
}

Fault Run::explain_hang() {
  Fault fault = judge_hang(observer_);
  const Lock lock(mutex_);
  for (const Slot& slot : slots_) {
    if (slot.stuck) fault.parties.push_back(*slot.stuck);
  }
  return fault;
}

// ---- Threads

int Run::spawn(ThreadBody body, std::atomic<int>* group) {
  ++*group;
  const int slot = launch({.group = group, .body = body}, body.run, body.object);
  if (slot == nobody) abandon({});
  return slot;
}

/// Ends the run and returns `nobody` if it cannot.
int Run::launch(Local start, void (*body)(void*), void* argument) {
  const Lock lock(mutex_);
  auto* const slot = std::ranges::find(slots_, false, &Slot::alive);
  if (slot == slots_.end()) {
    end({.limit = Limit{"the " + std::to_string(max_threads) + " thread slots"}});
    return nobody;
  }
  start.run = this;
  start.slot = static_cast<int>(slot - slots_.begin());
  start.random.seed(seeds_());
  start.delay_one_in = delay_rates.at(seeds_() % delay_rates.size());
  try {
    std::thread(&Run::serve, shared_from_this(), start, body, argument).detach();
  } catch (const std::system_error&) {
    end({.limit = Limit{"the system's supply of threads"}});
    return nobody;
  }
  slot->alive = true;
  ++running_;
  return start.slot;
}

void Run::serve(const Local& start, void (*body)(void*), void* argument) {
  Local& self = local() = start;
  report(Operation::start);
  if (std::optional<Fault> fault = run_guarded(body, argument)) abandon({std::move(fault)});
  if (self.body.object != nullptr) self.body.destroy(self.body.object);
  report(Operation::exit);

  const Lock lock(mutex_);
  slots_.at(self.slot).alive = false;
  --running_;
  if (alone_ == self.slot) alone_ = nobody;
  if (self.group != nullptr) --*self.group;
  else if (std::ranges::any_of(slots_, &Slot::alive))
    end({Fault{.kind = FaultKind::leak, .message = "a thread was never joined"}});
  dispatch();
}

// ---- Who can move

void Run::block(const host::Wait& wait) {
  Lock lock(mutex_);
  block(lock, wait);
}

void Run::block(Lock& lock, const host::Wait& wait) {
  Slot& self = slots_.at(local().slot);
  std::atomic<int>& waiting = waiting_.at(static_cast<std::size_t>(wait.operation));
  ++waiting; // before the first look, so that either we see a change or its maker sees us
  self.wait = &wait;
  self.expired = false;
  --running_;
  if (alone_ == local().slot) alone_ = nobody;
  dispatch();
  while (self.wait != nullptr) {
    if (ending_) {
      stay_behind(lock, wait.operation, wait.holder);
    } else if (wait.deadline == never || self.expired) {
      self.woken.wait(lock);
    } else if (self.woken.wait_until(lock, wait.deadline) == std::cv_status::timeout) {
      self.expired = true;
      dispatch();
    }
  }
  --waiting;
}

void Run::changed(Operation operation) {
  if (waiting_.at(static_cast<std::size_t>(operation)) == 0) return;
  const Lock lock(mutex_);
  dispatch();
}

void Run::wake(Slot& slot) {
  slot.wait = nullptr;
  ++running_;
  slot.woken.notify_one();
}

/// Wakes each thread whose wait is over. If none can move, that is rest or a hang.
void Run::dispatch() {
  needs_attention_ = ending_ || alone_ != nobody;
  if (needs_attention_ || all_have_stopped()) return quieter_.notify_all();
  Slot* resting = nullptr;
  bool any_timed = false;
  for (Slot& slot : slots_) {
    if (slot.wait == nullptr) continue;
    if (slot.wait->operation == Operation::rest) resting = &slot;
    else if (slot.expired || slot.wait->is_over(slot.wait->argument)) wake(slot);
    else if (slot.wait->deadline != never) any_timed = true;
  }
  if (running_ > 0) return;
  if (resting != nullptr) {
    // Until its next operation, so that no time-out spoils what it has come to look at.
    alone_ = static_cast<int>(resting - slots_.data());
    needs_attention_ = true;
    wake(*resting);
  } else if (!any_timed || !program_.time_outs_are_progress) {
    hung_ = true;
    end({});
  }
}

void Run::checkpoint() {
  if (!needs_attention_) return;
  block(for_our_turn);
}

void Run::wait_while_another_is_alone(Lock& lock) {
  while (ending_ || (alone_ != nobody && alone_ != local().slot)) block(lock, for_our_turn);
}

void Run::nap(std::chrono::microseconds time) {
  Lock lock(mutex_);
  ++napping_;
  if (alone_ != nobody) quieter_.notify_all();
  lock.unlock();
  std::this_thread::sleep_for(time);
  lock.lock();
  --napping_;
  wait_while_another_is_alone(lock);
}

// ---- Endings

void Run::end(Ending ending) {
  if (ending_) return;
  ending_ = std::move(ending);
  needs_attention_ = true;
  for (Slot& slot : slots_) slot.woken.notify_one();
  quieter_.notify_all();
}

void Run::abandon(Ending ending) {
  Lock lock(mutex_);
  end(std::move(ending));
  stay_behind(lock, Operation::exit, nullptr);
}

void Run::stay_behind(Lock& lock, Operation operation, const std::atomic<int>* holder) {
  Slot& self = slots_.at(local().slot);
  self.stuck = {
      .thread = local().slot, .doing = waiting_in(operation), .stack = capture_call_stack()};
  if (holder != nullptr) self.stuck->holder = holder->load();
  quieter_.notify_all();
  for (;;) self.woken.wait(lock);
}

// ---- The observer

void Run::report(Operation operation, std::uintptr_t object) {
  const host::Section section;
  observer_.on_event({.thread = local().slot, .operation = operation, .object = object});
}

void Run::fail(int code, const std::function<std::string()>& describe) {
  abandon({Fault{.kind = FaultKind::observed, .code = code, .message = describe()}});
}

int Run::choose(int count) {
  return count <= 1 ? 0 : std::uniform_int_distribution(0, count - 1)(local().random);
}

bool Run::take_spurious_wakeup() {
  return spurious_wakeups_ > 0 && choose(2) == 1 && spurious_wakeups_-- > 0;
}

/// The look skips locks, so every other thread must first stand still between two operations.
void Run::peek(void (*look)(void*), void* argument) {
  Local& self = local();
  if (self.peeking) return look(argument);
  Lock lock(mutex_);
  const bool was_alone = alone_ == self.slot;
  wait_while_another_is_alone(lock);
  alone_ = self.slot;
  needs_attention_ = true;
  quieter_.wait(lock, [this] { return running_ - napping_ == 1 || ending_; });
  if (ending_) stay_behind(lock, Operation::yield, nullptr);
  lock.unlock();
  self.peeking = true;
  look(argument);
  self.peeking = false;
  if (was_alone) return;
  lock.lock();
  alone_ = nobody;
  dispatch();
}

} // namespace ctlpool::engine::native
