#include "engine/cached/memory/accesses.hpp"

#include <algorithm>
#include <array>
#include <iostream>

#include "engine/cached/memory/misuse.hpp"

namespace ctlpool::engine::cached {
namespace {

/// The checker's own, which a program may write because nothing that it does depends on them.
bool is_a_standard_stream(Address address) {
  return std::ranges::any_of(
      std::array{&std::cout, &std::cerr, &std::clog},
      [&](const auto* stream) { return address - address_of(stream) < sizeof *stream; });
}

} // namespace

void Accesses::adopt_mode() {
  const bool unreduced = execution_.mode().unreduced;
  checks_every_access_ = unreduced || !assumptions_.holds(Assumption::communication_synchronises);
  is_watched_ = execution_.mode().keeps_history || execution_.mode().watched != 0;
  watches_stacks_ = unreduced || !assumptions_.holds(Assumption::stacks_are_private);
}

void Accesses::require_on_a_stack(Address address) {
  if (in_heap(address)) report_bad_access(execution_, heap_, address);
  if (in_stack_of(threads_.current(), address)) return;
  if (address < support::Region::page_size)
    execution_.fail(FaultKind::crash, "the program follows a null pointer");
  if (!in_stacks(address))
    execution_.fail(FaultKind::crash, "a write or a lock goes to memory that is not the program's");
  assumptions_.refute(Assumption::stacks_are_private);
  const int owner = stack_owner(address);
  bool found = false;
  if (threads_.alive().has(owner)) {
    threads_[owner].for_each_object(
        [&](Address start, std::size_t size) { found |= address - start < size; });
  }
  if (!found)
    execution_.fail(FaultKind::use_after_free,
                    "another thread's local variable is used after its end");
}

void Accesses::narrow_lockset(WordUsage& usage, Word mask, bool writes) {
  const Lockset held = threads_.self().lockset | (writes ? 0 : only_reads);
  const Word missing = each_byte * static_cast<Lockset>(~held) & mask;
  if ((missing & ~usage.lost_locks) != 0 && !threads_.is_alone()) [[unlikely]]
    assumptions_.lose_locks(usage, missing);
}

void Accesses::note_touch(Address word, bool writes, bool is_leading) {
  if (!threads_.reach().is_on()) [[likely]]
    return;
  if (const Block* const block = heap_.find(word))
    threads_.reach().note_touch(block->node, block->start, word, writes, is_leading);
  else threads_.reach().stray();
}

void Accesses::check_word(Address word, Word mask, bool writes, std::uint32_t word_of_class) {
  note_touch(word, writes, is_leading());
  if (is_leading()) footprint_.add(word_of_class, writes);
  has_left_a_mark_ = true;
  if (!races_.access(threads_.current(), word, mask, writes)) [[unlikely]]
    report_race(word);
  trail(word, mask, writes);
}

void Accesses::trail(Address word, Word mask, bool writes) {
  // Where every access is checked, the state has them all, or there is no state to keep.
  if (TrailingAccesses* const trailing = execution_.trailing();
      trailing != nullptr && !checks_every_access_)
    trailing->add(word, mask, writes);
}

void Accesses::trail(const Block& block) {
  if (TrailingAccesses* const trailing = execution_.trailing()) trailing->add_block(block.start);
}

void Accesses::forget(Address start, std::size_t size) {
  if (TrailingAccesses* const trailing = execution_.trailing()) trailing->forget(start, size);
}

void Accesses::note_reading(Address address, std::size_t size) {
  const Block* const block = heap_.find(address);
  if (block == nullptr || !block->holds(address, size)) return;
  for (Address word = word_of(address), end = address + size; word < end; word += word_size)
    assumptions_.note_reading(assumptions_.word(block->usage_at(word)),
                              byte_mask(word, address, end));
}

void Accesses::note_waiting(Address address, std::size_t size) {
  if (address == 0) return;
  note_reading(address, size);
  if (program_.mixes_accesses) note_contention(address, size);
  note_habits(address, size, AtomicHabits(AtomicHabits::needs_newest));
}

void Accesses::note_contention(Address object, std::size_t size) {
  note_habits(object, size, AtomicHabits(AtomicHabits::contended));
}

void Accesses::check_for_contention(const Block& block, Address atomic, std::size_t size,
                                    bool writes) {
  const Word mask = byte_mask(word_of(atomic), atomic, atomic + size);
  if (races_.follows_atomic_accesses(threads_.current(), word_of(atomic), mask, writes)) return;
  note_contention(atomic, size);
  assumptions_.learn(assumptions_.word(block.usage_at(atomic)).written, mask);
}

void Accesses::check_for_contention(Address lock) {
  const Block& block = *heap_.find(lock);
  if (heap_.is_private(block) || threads_.is_alone()) return;
  if (is_leading()) footprint_.add(block.usage_at(lock), true);
  note_touch(word_of(lock), true, is_leading());
  trail(block);
  trail(word_of(lock), ~Word{0}, true);
  if (!races_.use_lock(threads_.current(), lock)) note_contention(lock, word_size);
}

void Accesses::use_in_passing(Address object, std::size_t size) {
  if (!program_.mixes_accesses) access(object, size, Use::unused_read);
}

void Accesses::report_race(Address word) {
  execution_.fail(FaultKind::data_race,
                  "two threads use the same memory, at least one writes, and nothing orders them",
                  word);
}

bool Accesses::look_closely(Address address, std::size_t size, Use use) {
  if (execution_.is_peeking()) {
    if (use == Use::write && size != 0 && require_alive(address, size) != nullptr)
      execution_.before_write_by_peek(address, size);
    if (peeks_reveal_counters) note_reading(address, size);
    return false;
  }
  if (size == 0) return false;
  if (const Block& block = *require_alive(address, size); !block.has_in_use(address, size))
    report_spare_bytes(execution_, block, address);
  execution_.note_access(address, size, use == Use::write ? Doing::writes : Doing::reads);
  if (use == Use::read && execution_.mode().keeps_history) {
    for (Address word = word_of(address), end = address + size; word < end; word += word_size)
      execution_.remember(*at(word) & byte_mask(word, address, end));
  }
  return true;
}

bool Accesses::is_unprotected(const Block& block, Address word, Word mask, bool writes) {
  WordUsage& usage = assumptions_.word(block.usage_at(word));
  narrow_lockset(usage, mask, writes);
  return (usage.unprotected() & mask) != 0;
}

void Accesses::check_for_races(Block& block, Address address, std::size_t size, bool writes) {
  if (checks_every_access_) return check_every_word(block, address, size, writes);
  if (heap_.is_private(block)) return;
  trail(block);
  for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
    const Word mask = byte_mask(word, address, end);
    if (!is_unprotected(block, word, mask, writes)) continue;
    if (program_.mixes_accesses && !threads_.is_alone())
      assumptions_.note_use(assumptions_.word(block.usage_at(word)), mask, false);
    check_word(word, mask, writes, block.usage_at(word));
  }
}

void Accesses::require_filling(const Block& block, Address word) {
  if (!races_.follows(threads_.current(), block.filling.thread, block.filling.time))
    report_race(word);
}

// A thread may have come to know of the block with no order. Apart from the writes that filled it,
// only those accesses can race that no lock protects.
void Accesses::check_every_word(Block& block, Address address, std::size_t size, bool writes) {
  if (needs_no_race_check(block)) return;
  const bool is_unreduced = execution_.mode().unreduced;
  const bool is_private = heap_.is_private(block);
  if (!is_private) trail(block);
  has_left_a_mark_ |= writes;
  if (!is_unreduced) {
    if (threads_.is_alone()) return;
    if (!is_private) require_filling(block, word_of(address));
    else if (writes) block.filling = {threads_.current(), races_.tick(threads_.current())};
    if (is_private) return;
  }
  for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
    const Word mask = byte_mask(word, address, end);
    if (!is_unreduced) {
      if (!is_unprotected(block, word, mask, writes)) continue;
      assumptions_.note_use(assumptions_.word(block.usage_at(word)), mask, false);
    }
    check_word(word, mask, writes, block.usage_at(word));
  }
}

void Accesses::access_outside_heap(Address address, std::size_t size, Use use) {
  const bool writes = use == Use::write;
  if (constants.is_overrun(address, size))
    execution_.fail(FaultKind::crash, "an access lies outside a constant");
  if (!writes && !in_model(address)) return; // a constant, or the observer's
  if (execution_.is_peeking() || size == 0 || is_a_standard_stream(address)) return;
  touched_shared_memory_ |= !in_stack_of(threads_.current(), address) ||
                            !assumptions_.holds(Assumption::stacks_are_private);
  require_on_a_stack(address);
  if (writes) threads_.before_write_to_stack(address, size);
  execution_.note_access(address, size, writes ? Doing::writes : Doing::reads);
  for (Address word = word_of(address), end = address + size; word < end; word += word_size)
    check_word(word, byte_mask(word, address, end), writes, 0);
}

void Accesses::accumulate(Address address, std::size_t size) {
  access(address, size, Use::write);
  if (!in_heap(address) || execution_.is_peeking()) return;
  WordUsage& usage = assumptions_.word(heap_.find(address)->usage_at(address));
  const Word bytes = byte_mask(word_of(address), address, address + size);
  // Text is no counter: library code may read it unseen.
  if (size >= sizeof(int) && address % size == 0) assumptions_.note_counting(usage, bytes);
  else assumptions_.learn(usage.never_write_only, bytes);
}

void Accesses::note_large_counter(Address address, std::size_t size) {
  note_reading(address, size);
  if (const Block* const block = heap_.find(address))
    assumptions_.learn(assumptions_.word(block->usage_at(address)).never_write_only,
                       byte_mask(word_of(address), address, address + size));
}

bool Accesses::is_observed(Address address) const {
  const Block* const block = heap_.find(address);
  if (block == nullptr || address % word_size != 0) return true;
  return assumptions_.word(block->usage_at(address)).never_write_only != 0;
}

void Accesses::before_opaque_call(bool only_exceptions) {
  if (execution_.is_peeking()) return;
  has_left_a_mark_ = true;
  if (only_exceptions) return heap_.before_writes_to_exceptions();
  heap_.before_unseen_writes();
  if (!watches_stacks_) return;
  for (const int slot : threads_.alive().without(threads_.current())) {
    const Address in_use = threads_[slot].stack_pointer;
    threads_.before_write_to_stack(in_use, stack_top(slot) - in_use);
  }
}

void Accesses::check_atomic(const Block* block, Address address, std::size_t size, bool writes,
                            Timing timing) {
  const bool is_a_step = timing == Timing::step;
  const Address word = word_of(address);
  const Word mask = byte_mask(word, address, address + size);
  execution_.note_access(address, size,
                         writes ? Doing::writes_atomically : Doing::reads_atomically);
  if (block != nullptr && needs_no_race_check(*block)) return;
  const bool is_private = block != nullptr && heap_.is_private(*block);
  if (block != nullptr && !is_private && !is_a_step) trail(*block);
  bool may_race = true;
  if (block != nullptr && !execution_.mode().unreduced) {
    if (is_private) return;
    require_filling(*block, word);
    WordUsage& usage = assumptions_.word(block->usage_at(word));
    assumptions_.note_use(usage, mask, true);
    // An operation that is a step is also tried after a free, and then fails by itself. For an
    // early load, which is of a fixed block, a free counts as a plain use. So it does for all
    // where communication need not synchronise.
    may_race = is_unprotected(*block, word, mask, writes) &&
               (timing == Timing::as_if_plain || (usage.used_plainly & mask) != 0 ||
                (timing == Timing::in_passing && !checks_every_access_));
  }
  if (may_race) {
    if (is_a_step || is_leading())
      footprint_.add(block != nullptr ? block->usage_at(word) : 0, writes);
    note_touch(word, writes, is_a_step || is_leading());
    if (!is_a_step) trail(word, mask, writes);
    // A thread that is back at the same operation will make this access again.
    has_left_a_mark_ |= !execution_.is_at_first_operation();
  }
  if ((may_race || !checks_every_access_) &&
      !races_.access_atomically(threads_.current(), address, mask, writes))
    report_race(word);
}

void Accesses::report_unordered_end(bool is_local, Address word) {
  execution_.fail(
      FaultKind::use_after_free,
      is_local ? "a local variable ends, and nothing orders another thread's use of it before that"
               : "memory is freed, and nothing orders another thread's use of it before that",
      word);
}

void Accesses::check_free(const Block& block) {
  touched_shared_memory_ = has_left_a_mark_ = true;
  const bool is_local = block.storage == Storage::local || block.storage == Storage::of_a_coroutine;
  execution_.note_access(block.start, std::max(block.size, 1U),
                         is_local ? Doing::leaves_scope : Doing::frees);
  forget(block.start, block.size);
  if (block.kind == BlockKind::library || (heap_.is_private(block) && !checks_every_access_))
    return;
  if (!races_.follows(threads_.current(), block.filling.thread, block.filling.time))
    report_unordered_end(is_local, block.start);
  const bool is_a_plain_use = program_.mixes_accesses && !heap_.is_private(block) &&
                              !threads_.is_alone() &&
                              (block.kind == BlockKind::fixed ||
                               !assumptions_.holds(Assumption::communication_synchronises));
  for (Address word = block.start; word < block.start + block.size; word += word_size) {
    if (is_leading()) footprint_.frees |= Footprint::bit_for(block.usage_at(word));
    note_touch(word, true, is_leading());
    WordUsage& usage = assumptions_.word(block.usage_at(word));
    if (!heap_.is_private(block)) narrow_lockset(usage, ~Word{0}, true);
    if (is_a_plain_use) assumptions_.note_use(usage, ~Word{0}, false);
    if (!races_.end_life(threads_.current(), word)) report_unordered_end(is_local, word);
  }
}

} // namespace ctlpool::engine::cached
