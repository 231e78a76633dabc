#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/machine.hpp"

namespace ctlpool::engine::cached {

void Machine::add_global(Address address, std::size_t size, std::size_t alignment) {
  if (address_of(allocate(size, alignment)) != address)
    reach_limit("an error in the checker: the pass and the heap place a global differently");
  ++world_.globals;
}

bool Machine::is_sink(Address address) const {
  return std::ranges::any_of(program_.sinks, [&](std::span<const std::byte> sink) {
    return address - address_of(sink.data()) < sink.size();
  });
}

void Machine::end_scope(Address address, std::size_t size) {
  if (!watches_stacks_) return;
  footprint_.frees |= Footprint::bit_for(0);
  if (mode_.watched != 0) note_sighting(address, size, true, Doing::leaves_scope);
  for (Address word = address; word < address + size; word += word_size) {
    if (!races_.release_memory(current_, word))
      abort_run(FaultKind::use_after_free,
                "a local variable ends, and nothing orders another thread's use of it before that",
                word);
  }
}

void Machine::check_atomic(const Block* block, Address address, std::size_t size, bool writes,
                           Exposure exposure) {
  const Address word = address & ~(word_size - 1);
  const Word mask = byte_mask(word, address, address + size);
  if (mode_.watched != 0)
    note_sighting(address, size, writes,
                  writes ? Doing::writes_atomically : Doing::reads_atomically);
  if (block != nullptr && !checks_every_access_) {
    if (heap_.is_private(*block)) return;
    const auto guards = self().guards_held | (writes ? 0 : read_only_guard);
    const Word missing = mask / 0xff * static_cast<std::uint8_t>(~guards);
    WordFacts& facts = facts_.word(block->fact_at(word));
    if ((missing & ~facts.broken_guards) != 0 && !is_alone()) facts_.break_guards(facts, missing);
  }
  // If it starts a step, a plain access that races with it can also come first. So, like a free,
  // it need only be seen as the second of the two.
  const std::uint32_t bit = Footprint::bit_for(block != nullptr ? block->first_fact : 0);
  if (exposure == Exposure::shared) footprint_.frees |= bit;
  else (writes ? footprint_.writes : footprint_.reads) |= bit;
  if (!races_.access_atomically(current_, address, mask, writes)) report_race(word);
}

void Machine::yield() {
  begin(Mover::right, {.operation = Operation::yield});
  may_commit_ = false;
  finish(Operation::yield, 0);
}

int Machine::choose_freely(int count) {
  const bool has_room = choices_->met < Choices::capacity / 2;
  begin(has_room ? Mover::both : Mover::right, {.operation = Operation::yield});
  return choose(count);
}

bool Machine::fails_spuriously() {
  const bool has_room = choices_->met < Choices::capacity / 2;
  begin(has_room ? Mover::both : Mover::right, {.operation = Operation::yield});
  if (world_.spurious_wakeups == 0 || choose(2) == 0) return false;
  --world_.spurious_wakeups;
  return true;
}

bool Machine::sleep_on(Address address, std::size_t size, Word value, bool timed) {
  exposure_of(address, {.kind = AtomicKind::load,
                        .size = static_cast<std::uint8_t>(size),
                        .acquires = false,
                        .releases = false,
                        .acquires_on_failure = false,
                        .sequentially_consistent = false,
                        .blind = false,
                        .unused = false});
  begin(Mover::neither, {Operation::wait, address, value, size, timed ? 1U : 0U});
  require_alive(address, size);
  if (std::memcmp(at(address), &value, size) != 0) return true;
  finish(Operation::wait, address);

  begin(Mover::right, {Operation::wake, address, address_of(&no_mutex), 0, timed ? 1U : 0U});
  may_commit_ = false;
  const std::uint8_t given = std::exchange(self().wake_reasons, 0);
  const WakeReason reason = given != 0 ? choose_reason(given) : woken_by_time_out;
  finish(Operation::wake, address, std::countr_zero<std::uint8_t>(reason));
  return reason == woken_by_notify;
}

void Machine::wake_sleepers(Address address, bool all) {
  begin(Mover::neither,
        {.operation = Operation::notify, .object = address, .first = all ? 1U : 0U});
  wake_waiters(address, all);
}

void Machine::for_each_word_of_threads(const std::function<void(Word)>& visit) {
  self().top_frame = ctlpool_top_frame;
  for (const int slot : world_.alive) {
    const Thread& thread = threads_[slot];
    visit(thread.value);
    visit(thread.caught_exceptions);
    if (slot != current_) {
      for (const Word value : {thread.pending.object, thread.pending.first, thread.pending.second})
        visit(value);
    }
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

void Machine::look_for_lost_blocks() {
  const HostScope host;
  std::vector<bool> is_reached(heap_.blocks().size());
  std::vector<const Block*> to_scan;
  const auto reach = [&](Word value) {
    const Block* const block = in_heap(value) ? heap_.find(value) : nullptr;
    if (block == nullptr || block->live == 0 || is_reached[heap_.index_of(*block)]) return;
    is_reached[heap_.index_of(*block)] = true;
    to_scan.push_back(block);
  };
  for (const Block& global : globals()) reach(global.start);
  for_each_word_of_threads(reach);
  while (!to_scan.empty()) {
    const Block& block = *to_scan.back();
    to_scan.pop_back();
    std::for_each_n(at(block.start), block.word_count(), reach);
  }
  for (const Block& block : heap_.blocks()) {
    if (block.live != 0 && block.kind != BlockKind::scaffolding &&
        !is_reached[heap_.index_of(block)])
      return report_leak(block);
  }
}

void Machine::end_process(bool looks_for_leaks) {
  begin(Mover::right, {.operation = Operation::exit});
  finish(Operation::exit, 0);
  // A thread that is cut off may hold a block where only the C++ runtime can see it.
  const auto is_unwinding = [this](int slot) { return threads_[slot].uncaught_exceptions != 0; };
  for (const int slot : world_.alive) looks_for_leaks &= !is_unwinding(slot);
  if (looks_for_leaks) look_for_lost_blocks();
  world_.alive = {};
  world_.ended_by_exit = true;
  leave();
}

} // namespace ctlpool::engine::cached

namespace cached = ctlpool::engine::cached;
using cached::address_of;
using cached::Machine;

extern "C" {

std::int32_t ctlpool_fuel = 0;

void ctlpool_sched_yield() noexcept { Machine::active().yield(); }
void ctlpool_end_scope(const void* address, std::size_t size) noexcept {
  Machine::active().end_scope(address_of(address), size);
}
void ctlpool_fence(std::uint32_t acquires, std::uint32_t releases) noexcept {
  Machine::active().fence(acquires != 0, releases != 0);
}
bool ctlpool_sched_fails_spuriously() noexcept { return Machine::active().fails_spuriously(); }
int ctlpool_sched_choose(int count) noexcept { return Machine::active().choose_freely(count); }
bool ctlpool_has_waiters(const void* condition) noexcept {
  return Machine::active().has_waiters(address_of(condition));
}
void ctlpool_note_weak_order() noexcept {
  Machine::active().learn(cached::Habit::may_read_stale_values);
}
void ctlpool_add_global(void* address, std::size_t size, std::size_t alignment) noexcept {
  Machine::active().add_global(address_of(address), size, alignment);
}
std::size_t ctlpool_size_of(const void* block) noexcept {
  const cached::Block* const found = Machine::active().heap().find(address_of(block));
  return found != nullptr ? found->size : 0;
}
bool ctlpool_sched_sleep_on(const void* address, std::size_t size, std::uint64_t value,
                            bool timed) noexcept {
  return Machine::active().sleep_on(address_of(address), size, value, timed);
}
void ctlpool_sched_wake_sleepers(const void* address, bool all) noexcept {
  Machine::active().wake_sleepers(address_of(address), all);
}
void ctlpool_sched_end_process(bool looks_for_leaks) noexcept {
  Machine::active().end_process(looks_for_leaks);
}
void ctlpool_sched_pass_time(void* clock) noexcept {
  Machine::active().pass_time(address_of(clock));
}
std::uint64_t ctlpool_sched_read_clock(void* clock) noexcept {
  return Machine::active().read_clock(address_of(clock));
}
void ctlpool_reach_limit(const char* limit) noexcept { Machine::active().reach_limit(limit); }
}
