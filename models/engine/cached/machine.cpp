#include "engine/cached/machine.hpp"

#include <fmt/format.h>

#include "engine/cached/context_switch.hpp"
#include "engine/cached/crash_guard.hpp"
#include "engine/cached/exception_abi.hpp"
#include "engine/cached/hasher.hpp"
#include "engine/call_stack.hpp"
#include "engine/faults.hpp"

namespace ctlpool::engine::cached {
namespace {

/// A loop of operations that commute with everything must still end its step some time.
constexpr int most_operations_in_a_step = 1000;

void map_stacks() {
  static const support::Region stacks(max_threads * stack_size, support::Sharing::this_process,
                                      stacks_base);
  [[maybe_unused]] static const bool guarded = [] {
    for (int slot = 0; slot < max_threads; ++slot)
      mprotect(at(stack_bottom(slot)), stack_guard_size, PROT_NONE);
    return true;
  }();
}

} // namespace

void run_out_of_memory() {
  if (Machine::in_model()) Machine::active().reach_limit("the memory limit");
  throw std::bad_alloc();
}

void with_machine(const Program& program, Observer& observer, Facts& facts,
                  const std::function<void(Machine&)>& use) {
  UndoLog undo;
  run_inside_relacy(facts.has(Habit::needs_many_threads), undo, [&](RaceDetector& races) {
    Machine machine(program, observer, facts, undo, races);
    use(machine);
  });
}

Machine::Machine(const Program& program, Observer& observer, Facts& facts, UndoLog& undo,
                 RaceDetector& races)
    : program_(program), observer_(observer), facts_(facts), undo_(undo), races_(races),
      heap_(undo), observer_memory_(observer.memory()) {
  map_stacks();
  guard_against_crashes();
  active_ = this;
}

Machine::~Machine() {
  // The next machine finds the shadow of the stacks clean. The observer keeps what it last saw.
  const std::vector<std::byte> seen(observer_memory_.all.begin(), observer_memory_.all.end());
  restore(0);
  std::ranges::copy(seen, observer_memory_.all.begin());
  active_ = nullptr;
}

void Machine::set_mode(const RunMode& mode) {
  mode_ = mode;
  most_merged_ = mode.unreduced ? 0 : most_operations_in_a_step;
  checks_every_access_ = mode.unreduced || facts_.has(Habit::uses_weak_orders);
  watches_stacks_ = mode.unreduced || facts_.has(Habit::shares_stacks);
}

void Machine::reset(const RunMode& mode) {
  restore(0);
  set_mode(mode);
  sightings_.clear();
  events_reported_ = 0;
  observer_.begin_run(*this, mode.traced);
  undo_.save(world_);
  world_.spurious_wakeups = static_cast<std::uint8_t>(program_.spurious_wakeups);
  create_thread(0, program_.main, program_.argument, 0);
}

void Machine::restore(Mark mark) {
  undo_.undo_to(mark);
  heap_.forget_changes();
  unsettled_ = {};
  halt_.reset();
}

void Machine::create_thread(int slot, void (*body)(void*), void* argument, Address group) {
  Thread& thread = threads_[slot];
  undo_.save(thread);
  // The slot's last thread may have ended on this schedule, and backtracking will revive it.
  undo_.save(at(stack_top(slot) - 64), 64);
  thread = {};
  thread.stack_pointer = prepare_stack(stack_top(slot), thread_main);
  thread.pending = {.operation = Operation::start,
                    .object = address_of(argument),
                    .first = reinterpret_cast<Word>(body)};
  thread.group = group;
  world_.alive.add(slot);
  unsettled_.add(slot);
}

void Machine::thread_main() {
  Machine& machine = active();
  const Request start = machine.self().pending;
  machine.may_commit_ = false;
  if (machine.mode_.record != nullptr) machine.record_move(Operation::start);
  machine.finish(Operation::start, 0);
  at<void(void*)>(start.first)(at<void>(start.object));

  if (std::exchange(ctlpool_exception_in_flight, nullptr) != nullptr)
    machine.abort_run(FaultKind::crash, "an exception is not caught");
  ctlpool_top_frame = nullptr;
  machine.begin(Mover::left, {.operation = Operation::exit});
  if (const Address group = machine.self().group; group != 0) machine.release(group);
  machine.finish(Operation::exit, 0);
  machine.world_.alive.remove(machine.current_);
  machine.world_.last_to_exit = static_cast<std::int8_t>(machine.current_);
  machine.leave();
}

bool Machine::step(Transition& transition) {
  undo_.save(world_);
  undo_.save(observer_memory_.all.data(), observer_memory_.all.size());
  heap_.begin_step();
  choices_ = &transition.choices;
  choices_->met = 0;
  footprint_ = {};
  loads_early_ = transition.is_early;
  recorded_.reset();
  unstarted_ = {};

  run(transition.thread);
  // What a new thread does before its first operation commutes with everything.
  while (!unstarted_.empty() && !halt_ && !mode_.unreduced) {
    const int slot = unstarted_.first();
    unstarted_.remove(slot);
    run(slot);
  }
  if (!halt_ && world_.alive.empty()) check_for_leaks();
  return !halt_;
}

void Machine::run(int slot) {
  Thread& thread = threads_[slot];
  undo_.save(thread);
  undo_.save(at(thread.stack_pointer), stack_top(slot) - thread.stack_pointer);
  races_.begin_step(slot);
  heap_.publish();
  if (thread.inside_opaque_code) heap_.before_unseen_writes();
  unsettled_.add(slot);
  current_ = slot;
  merged_ = 0;
  may_commit_ = true;

  ExceptionGlobals& exceptions = exception_globals();
  const ExceptionGlobals ours =
      std::exchange(exceptions, {thread.caught_exceptions, thread.uncaught_exceptions});
  ctlpool_top_frame = thread.top_frame;
  in_model_ = true;
  ctlpool_switch_stack(&engine_stack_, thread.stack_pointer);
  in_model_ = false;
  thread.top_frame = ctlpool_top_frame;
  thread.caught_exceptions = exceptions.caught;
  thread.uncaught_exceptions = exceptions.uncaught;
  exceptions = ours;

  thread.inside_opaque_code = false;
  if (halt_) return;
  for (const Frame* frame = thread.top_frame; frame != nullptr; frame = frame->caller)
    thread.inside_opaque_code |= frame->site->calls_opaque_code != 0;
}

void Machine::suspend() {
  if (stack_top(current_) - address_of(__builtin_frame_address(0)) > program_.stack_limit)
    abort_run(FaultKind::crash, "a thread's stack overflowed: it recurses without end");
  if (mode_.traced) [[unlikely]] {
    const HostScope host;
    stopped_at_.at(current_) = capture_call_stack();
  }
  ctlpool_switch_stack(&self().stack_pointer, engine_stack_);
}

void Machine::leave() {
  peeking_ = false;
  ctlpool_exception_in_flight = nullptr;
  Address abandoned = 0;
  ctlpool_switch_stack(&abandoned, engine_stack_);
  __builtin_unreachable();
}

Machine::Readiness Machine::readiness(int slot) const {
  const Thread& thread = threads_[slot];
  const Request& request = thread.pending;
  const auto ready_if = [](bool condition) {
    return condition ? Readiness::ready : Readiness::blocked;
  };
  // A thread whose object has been freed runs on, into the error.
  const auto is_freed = [this](Address object) {
    return in_heap(object) && heap_.find(object)->live == 0;
  };
  switch (request.operation) {
  case Operation::lock:
    return ready_if(*at(request.object) == 0 || is_freed(request.object) ||
                    (request.first != 0 && holder_of(request.object) == slot));
  case Operation::wake: {
    if (*at(request.first) != 0) return Readiness::blocked;
    const std::uint8_t reasons = own_reasons_to_wake(thread);
    if (thread.wake_reasons != 0 || (reasons & woken_by_flag) != 0) return Readiness::ready;
    if (reasons != 0) return Readiness::may_time_out;
    return world_.spurious_wakeups > 0 && request.first != address_of(&no_mutex)
               ? Readiness::may_wake
               : Readiness::blocked;
  }
  case Operation::await:
    return ready_if(std::memcmp(at(request.object), &request.first, request.second) == 0 ||
                    is_freed(request.object));
  case Operation::join: return ready_if(members_of(request.object).empty());
  case Operation::rest: return Readiness::blocked;
  default: return Readiness::ready;
  }
}

ThreadSet Machine::runnable() {
  ThreadSet threads;
  bool makes_progress = false;
  for (const int slot : world_.alive) {
    const Readiness state = readiness(slot);
    if (state != Readiness::blocked) threads.add(slot);
    makes_progress |= state == Readiness::ready ||
                      (state == Readiness::may_time_out && program_.time_outs_are_progress);
  }
  if (makes_progress || world_.alive.empty()) return threads;
  for (const int slot : world_.alive) {
    if (threads_[slot].pending.operation != Operation::rest) continue;
    threads.add(slot);
    return threads;
  }
  declare_hang();
  return {};
}

std::vector<Party> Machine::waiting_threads() const {
  std::vector<Party> parties;
  for (const int slot : world_.alive) {
    const Request& request = threads_[slot].pending;
    if (request.operation == Operation::rest || readiness(slot) == Readiness::ready) continue;
    const bool relocks = request.operation == Operation::wake && threads_[slot].wake_reasons != 0;
    Party party{.thread = slot,
                .doing = waiting_in(relocks ? Operation::lock : request.operation),
                .stack = stopped_at_.at(slot)};
    if (relocks) party.holder = holder_of(request.first);
    if (request.operation == Operation::lock) party.holder = holder_of(request.object);
    parties.push_back(std::move(party));
  }
  return parties;
}

void Machine::declare_hang() {
  Fault fault = observer_.explain_hang().value_or(
      Fault{.kind = FaultKind::deadlock, .message = "every thread that is left waits forever"});
  fault.parties = waiting_threads();
  halt_ = {.fault = std::move(fault)};
}

void Machine::check_for_leaks() {
  if (heap_.owned_count() == 0 || world_.ended_by_exit) return;
  if (world_.globals != 0) return look_for_lost_blocks();
  for (const Block& block : heap_.blocks()) {
    if (block.live == 0 || block.kind == BlockKind::scaffolding) continue;
    return report_leak(block);
  }
}

void Machine::report_leak(const Block& block) {
  // A program's runtime keeps an empty block for each thread that has yet to be joined.
  Fault fault{.kind = FaultKind::leak,
              .message = block.size == 0 && world_.globals != 0
                             ? "a thread has ended, and is never joined or detached"
                             : fmt::format("a block of {} bytes is never freed", block.size)};
  if (!sightings_.empty()) fault.parties = {sightings_.front().party};
  halt_ = {.fault = std::move(fault), .address = block.start};
}

void Machine::record_move(Operation operation) {
  const HostScope host;
  mode_.record->push_back({.thread = current_, .operation = operation});
}

void Machine::remember(Word value) {
  self().history = Hasher::of(self().history, cached::in_model(value) ? heap_base : value);
}

void Machine::report(const Event& event) {
  if (mode_.keeps_history) {
    remember(static_cast<Word>(event.operation));
    remember(event.before);
  }
  if (!mode_.traced) return;
  const HostScope host;
  const Event traced{event.thread, event.operation, event.object,
                     event.before, event.after,     capture_call_stack()};
  observer_.on_event(traced);
  ++events_reported_;
}

void Machine::abort_run(FaultKind kind, std::string_view message, Address address) {
  in_model_ = false;
  halt_ = {.fault = Fault{.kind = kind, .message = std::string(message)}, .address = address};
  if (mode_.traced) {
    std::vector<Party>& parties = halt_->fault->parties;
    if (kind == FaultKind::crash)
      parties = {{.thread = current_, .doing = Doing::crashes, .stack = capture_call_stack()}};
    else parties = parties_to(kind);
  }
  leave();
}

void Machine::reach_limit(std::string_view limit) {
  halt_ = {.limit = limit};
  leave();
}

void Machine::fail(int code, const std::function<std::string()>& describe) {
  in_model_ = false;
  halt_ = {.fault = Fault{.kind = FaultKind::observed, .code = code, .message = describe()}};
  if (self().pending.operation == Operation::rest && merged_ == 0)
    halt_->fault->parties = waiting_threads();
  leave();
}

int Machine::choose(int count) {
  if (count <= 1) return 0;
  Choices& choices = *choices_;
  if (choices.met == Choices::capacity) reach_limit("the limit on choices in one step");
  const std::uint8_t index = choices.met++;
  choices.counts[index] = static_cast<std::uint8_t>(count);
  if (index >= choices.given) choices.answers[index] = 0;
  const int answer = choices.answers[index] % count;
  if (mode_.keeps_history) remember(answer);
  if (mode_.record != nullptr) {
    const HostScope host;
    mode_.record->back().choices.push_back(answer);
  }
  return answer;
}

void Machine::peek(void (*look)(void*), void* argument) {
  const HostScope host;
  const Frame* const top_frame = ctlpool_top_frame;
  peeking_ = true;
  look(argument);
  peeking_ = false;
  ctlpool_top_frame = top_frame;
}

void Machine::run_as_host(const std::function<void()>& action) {
  const HostScope host;
  action();
}

void Machine::record(int subject, std::uint8_t value) {
  if (!recorded_) recorded_.emplace();
  recorded_->at(subject) = value;
}

void Machine::name_subject(int subject, const void* object) {
  subjects_.at(subject) = &heap_.find(address_of(object))->node;
  world_.subject_count = std::max(world_.subject_count, static_cast<std::uint8_t>(subject + 1));
}

} // namespace ctlpool::engine::cached
