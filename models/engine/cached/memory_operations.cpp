#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ranges>

#include <fmt/format.h>

#include "engine/cached/hasher.hpp"
#include "engine/cached/machine.hpp"
#include "engine/call_stack.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr Word each_byte = 0x0101'0101'0101'0101;

constexpr Address word_of(Address address) { return address & ~(word_size - 1); }

Word load(Address address, std::size_t size) {
  switch (size) {
  case 1: return *at<std::uint8_t>(address);
  case 2: return *at<std::uint16_t>(address);
  case 4: return *at<std::uint32_t>(address);
  default: return *at<std::uint64_t>(address);
  }
}

void store(Address address, std::size_t size, Word value) {
  switch (size) {
  case 1: *at<std::uint8_t>(address) = static_cast<std::uint8_t>(value); break;
  case 2: *at<std::uint16_t>(address) = static_cast<std::uint16_t>(value); break;
  case 4: *at<std::uint32_t>(address) = static_cast<std::uint32_t>(value); break;
  default: *at<std::uint64_t>(address) = value;
  }
}

Word result_of(AtomicKind kind, Word old, Word operand) {
  switch (kind) {
  case AtomicKind::add: return old + operand;
  case AtomicKind::bit_and: return old & operand;
  case AtomicKind::bit_or: return old | operand;
  case AtomicKind::bit_xor: return old ^ operand;
  default: return operand;
  }
}

Operation operation_of(AtomicKind kind) {
  if (kind == AtomicKind::load) return Operation::load;
  return kind == AtomicKind::store ? Operation::store : Operation::update;
}

/// Whether the operation orders itself after what it reads, and before whoever reads what it wrote.
bool synchronises_fully(AtomicAccess access) {
  return (access.acquires || access.kind == AtomicKind::store) &&
         (access.releases || access.kind == AtomicKind::load) &&
         (access.acquires_on_failure || access.kind != AtomicKind::compare_exchange);
}

} // namespace

bool Machine::is_alone() const {
  return world_.alive == ThreadSet::only(current_) && races_.follows_everything(current_);
}

void Machine::require_on_a_stack(Address address) {
  if (in_heap(address)) {
    const Block* const block = heap_.find(address);
    if (block == nullptr || block->live != 0)
      abort_run(FaultKind::crash, "an access runs past the end of its heap block");
    note_sighting(block->start, 1, true, Doing::uses);
    abort_run(FaultKind::use_after_free, "memory is used after it was freed", block->start);
  }
  if (in_stack_of(current_, address)) return;
  if (!cached::in_model(address))
    abort_run(FaultKind::crash, "a write or a lock goes to memory that is not the program's");
  facts_.learn(Habit::shares_stacks);
  const int owner = stack_owner(address);
  bool found = false;
  if (world_.alive.has(owner)) {
    threads_[owner].for_each_frame(
        [](const CallSite& /*site*/, const Word* /*values*/) {},
        [&](Address start, std::size_t size) { found |= address - start < size; });
  }
  if (!found)
    abort_run(FaultKind::use_after_free, "another thread's local variable is used after its end");
}

void Machine::before_write(Block* block, Address address, std::size_t size) {
  if (block != nullptr) {
    heap_.before_write(*block, address, size);
  } else if (const int owner = stack_owner(address); owner != current_) {
    undo_.save(at(word_of(address)), word_of(address + size + word_size - 1) - word_of(address));
    undo_.save(threads_[owner]);
    unsettled_.add(owner);
  }
}

void Machine::check_word(Address word, Word mask, bool writes, std::uint32_t memory_class) {
  (writes ? footprint_.writes : footprint_.reads) |= Footprint::bit_for(memory_class);
  if (races_.access(current_, word, mask, writes)) [[likely]]
    return;
  report_race(word);
}

void Machine::report_race(Address word) {
  abort_run(FaultKind::data_race,
            "two threads use the same memory, at least one writes, and nothing orders them", word);
}

void Machine::observe(WordFacts& facts, Word mask) {
  if ((facts.ghost & mask) != 0) [[unlikely]]
    facts_.revoke_ghost(facts, facts.ghost & mask);
}

void Machine::access_heap(Address address, std::size_t size, Use use) {
  if (peeking_ || size == 0) return;
  touched_shared_memory_ = true;
  Block& block = *require_alive(address, size);
  const bool writes = use == Use::write;
  if (writes) heap_.before_write(block, address, size);
  if (mode_.watched != 0) [[unlikely]]
    note_sighting(address, size, writes, writes ? Doing::writes : Doing::reads);

  const bool is_private = heap_.is_private(block);
  const auto guards =
      static_cast<std::uint8_t>(self().guards_held | (writes ? 0 : read_only_guard));
  const Word missing = each_byte * static_cast<std::uint8_t>(~guards);
  for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
    const Word mask = byte_mask(word, address, end);
    WordFacts& facts = facts_.word(block.fact_at(word));
    if (use == Use::read) {
      observe(facts, mask);
      if (mode_.keeps_history) [[unlikely]]
        remember(*at(word) & mask);
    }
    if (checks_every_access_) [[unlikely]] {
      check_word(word, mask, writes, block.first_fact);
    } else if (!is_private) {
      if ((missing & mask & ~facts.broken_guards) != 0 && !is_alone()) [[unlikely]]
        facts_.break_guards(facts, missing & mask);
      if ((Facts::unguarded_bytes(facts.broken_guards) & mask) != 0)
        check_word(word, mask, writes, block.first_fact);
    }
  }
}

void Machine::access_outside_heap(Address address, std::size_t size, Use use) {
  const bool writes = use == Use::write;
  if (!writes && !cached::in_model(address)) return; // a constant, or the observer's
  if (peeking_ || size == 0 || (!cached::in_model(address) && is_sink(address))) return;
  touched_shared_memory_ |= !in_stack_of(current_, address) || facts_.has(Habit::shares_stacks);
  require_on_a_stack(address);
  if (writes) before_write(nullptr, address, size);
  if (mode_.watched != 0)
    note_sighting(address, size, writes, writes ? Doing::writes : Doing::reads);
  for (Address word = word_of(address), end = address + size; word < end; word += word_size)
    check_word(word, byte_mask(word, address, end), writes, 0);
}

void Machine::accumulate(Address address, std::size_t size) {
  if (peeking_) return;
  access(address, size, Use::write);
  if (!in_heap(address) || address % size != 0) return;
  WordFacts& facts = facts_.word(heap_.find(address)->fact_at(address));
  facts_.learn(facts.ghost,
               byte_mask(word_of(address), address, address + size) & ~facts.never_ghost);
}

bool Machine::is_observed(Address address) const {
  const Block* const block = in_heap(address) ? heap_.find(address) : nullptr;
  if (block == nullptr || address % word_size != 0) return true;
  return facts_.word(block->fact_at(address)).never_ghost != 0;
}

void Machine::before_opaque_call(bool only_exceptions) {
  if (peeking_) return;
  if (only_exceptions) return heap_.before_writes_to_exceptions();
  heap_.before_unseen_writes();
  if (!watches_stacks_) return;
  for (const int slot : world_.alive.without(current_)) {
    const Address in_use = threads_[slot].stack_pointer;
    before_write(nullptr, in_use, stack_top(slot) - in_use);
  }
}

void* Machine::allocate(std::size_t size, std::size_t alignment, bool by_library) {
  if (peeking_) return std::malloc(size);
  const Block* const block =
      heap_.allocate(size, alignment, by_library ? BlockKind::library : world_.next_block);
  if (block == nullptr) reach_limit("the limit of 32 MiB that one schedule may allocate");
  races_.forget(block->start, std::max<std::size_t>(size, 1));
  if (mode_.watched != 0) [[unlikely]]
    note_sighting(block->start, 1, false, Doing::allocates);
  return at(block->start);
}

void Machine::free(Address address) {
  touched_shared_memory_ = true;
  if (!cached::in_model(address)) {
    std::free(at(address));
    return;
  }
  Block* const block = require_alive(address, 0);
  if (block == nullptr || block->start != address)
    abort_run(FaultKind::crash, "memory is freed that was not allocated");
  if (mode_.watched != 0) [[unlikely]]
    note_sighting(address, std::max(block->size, 1U), true, Doing::frees);
  if (block->kind != BlockKind::library && (!heap_.is_private(*block) || checks_every_access_)) {
    footprint_.frees |= Footprint::bit_for(block->first_fact);
    // Freeing is a write to every byte: an access that is not ordered before it could come after.
    const Word missing = each_byte * static_cast<std::uint8_t>(~self().guards_held);
    for (Address word = address; word < address + block->size; word += word_size) {
      WordFacts& facts = facts_.word(block->fact_at(word));
      if ((missing & ~facts.broken_guards) != 0 && !is_alone()) facts_.break_guards(facts, missing);
      if (!races_.release_memory(current_, word))
        abort_run(FaultKind::use_after_free,
                  "memory is freed, and nothing orders another thread's use of it before that",
                  word);
    }
  }
  heap_.free(*block);
}

void Machine::set_scaffolding(bool on) {
  world_.next_block = on ? BlockKind::scaffolding : BlockKind::ordinary;
}

void Machine::release(Address object) {
  heap_.publish();
  races_.release(current_, object);
}

Machine::Exposure Machine::exposure_of(Address address, AtomicAccess access) {
  if (!in_heap(address)) {
    const bool ours = in_stack_of(current_, address) && !facts_.has(Habit::shares_stacks);
    return ours ? Exposure::private_to_thread : Exposure::shared;
  }
  const Block* const block = heap_.find(address);
  if (block == nullptr || block->live == 0) return Exposure::shared;
  WordFacts& facts = facts_.word(block->fact_at(address));
  const Word mask = byte_mask(word_of(address), address, address + access.size);
  const bool reads_only = access.kind == AtomicKind::load;
  if (access.blind && !reads_only) facts_.learn(facts.ghost, mask & ~facts.never_ghost);
  if (!access.blind && access.kind != AtomicKind::store) observe(facts, mask);
  if (heap_.is_private(*block)) return Exposure::private_to_thread;
  if (!reads_only && (mask & ~facts.written) != 0 && !is_alone()) facts_.learn(facts.written, mask);
  if (access.blind && (facts.ghost & mask) == mask) return Exposure::unobserved;
  return reads_only && (facts.written & mask) == 0 ? Exposure::unobserved : Exposure::shared;
}

Word Machine::atomic(Address address, Word operand, Word expected, AtomicAccess access) {
  if (peeking_) return load(address, access.size);
  if (!synchronises_fully(access)) [[unlikely]]
    facts_.learn(Habit::uses_weak_orders);
  const Exposure exposure = exposure_of(address, access);
  const Operation operation = operation_of(access.kind);
  begin(exposure == Exposure::shared ? Mover::neither : Mover::both,
        {operation, address, operand, expected, std::bit_cast<Word>(access)});

  const bool is_constant = access.kind == AtomicKind::load && !cached::in_model(address);
  Block* const block = is_constant ? nullptr : require_alive(address, access.size);
  // If the search does not try it at every moment, only the race detector can order it against the
  // block's end.
  if ((std::exchange(loads_early_, false) || exposure == Exposure::unobserved || mode_.unreduced) &&
      !program_.mixes_accesses)
    this->access(address, access.size, Use::blind_read);
  const Word old = load(address, access.size);
  const bool fails = access.kind == AtomicKind::compare_exchange && old != expected;
  const bool synchronises = !is_constant && !(exposure == Exposure::unobserved && access.blind);
  if (synchronises && (fails ? access.acquires_on_failure : access.acquires))
    races_.acquire(current_, address);
  else if (synchronises && access.kind != AtomicKind::store) races_.read_weakly(current_, address);
  if (program_.mixes_accesses && !is_constant) [[unlikely]]
    check_atomic(block, address, access.size, access.kind != AtomicKind::load && !fails, exposure);
  if (access.kind != AtomicKind::load && !fails) {
    before_write(block, address, access.size);
    store(address, access.size, result_of(access.kind, old, operand));
    if (exposure == Exposure::shared && block != nullptr && block->kind == BlockKind::pinned)
      facts_.learn_change(address, old, load(address, access.size));
    if (access.kind == AtomicKind::store) races_.clear_releases(address);
    if (synchronises && access.releases) races_.release(current_, address);
    else if (synchronises) races_.write_weakly(current_, address);
    if (exposure == Exposure::shared) heap_.publish();
  }
  if (!access.blind || mode_.traced)
    finish(fails ? Operation::failed_update : operation, address, old, load(address, access.size));
  return old;
}

std::optional<Word> Machine::value_awaiting_load(int slot) const {
  if (program_.mixes_accesses) return std::nullopt; // its plain writes are not in the value graph
  const Request& request = threads_[slot].pending;
  if (request.operation != Operation::load || !world_.alive.has(slot) || mode_.unreduced)
    return std::nullopt;
  const Block* const block = heap_.find(request.object);
  if (block == nullptr || block->kind != BlockKind::pinned || block->live == 0) return std::nullopt;
  return load(request.object, std::bit_cast<AtomicAccess>(request.flags).size);
}

std::optional<Word> Machine::result_of_load(int slot, Word value) {
  const Mark before = mark();
  const Request request = threads_[slot].pending;
  const std::vector<std::byte> notes(observer_memory_.all.begin(), observer_memory_.all.end());
  undo_.save(*at(word_of(request.object)));
  store(request.object, std::bit_cast<AtomicAccess>(request.flags).size, value);

  const RunMode mode = std::exchange(mode_, {});
  const int most_merged = std::exchange(most_merged_, 0);
  touched_shared_memory_ = false;
  Transition trial{.thread = slot};
  std::optional<Word> result;
  if (step(trial) && trial.choices.met == 0 && !touched_shared_memory_ && !heap_.was_changed() &&
      !recorded_ && std::ranges::equal(notes, observer_memory_.all)) {
    settle();
    Hasher hasher;
    const Node::Summary& summary = node_of(slot).summary;
    hasher.add(summary.hash);
    for (const Node* node : edges().subspan(summary.first_edge, summary.edge_count))
      hasher.add(address_of(node));
    result = hasher.value();
  }
  mode_ = mode;
  most_merged_ = most_merged;
  restore(before);
  return result;
}

void Machine::await(Address address, std::size_t size, Word value) {
  begin(Mover::right,
        {.operation = Operation::await, .object = address, .first = value, .second = size});
  require_alive(address, size);
  finish(Operation::await, address, value, value);
}

void Machine::note_sighting(Address address, std::size_t size, bool writes, Doing verb) {
  if (address >= mode_.watched + word_size || address + size <= mode_.watched) return;
  const HostScope host;
  sightings_.push_back(
      {address, size, writes, {.thread = current_, .doing = verb, .stack = capture_call_stack()}});
  sightings_.back().party.events_before = events_reported_;
}

std::vector<Party> Machine::parties_to(FaultKind kind) const {
  if (sightings_.empty() || kind == FaultKind::leak) return {};
  const Sighting& last = sightings_.back();
  for (const Sighting& earlier : sightings_ | std::views::reverse | std::views::drop(1)) {
    const bool overlaps =
        earlier.start < last.start + last.size && last.start < earlier.start + earlier.size;
    const bool conflicts =
        earlier.party.thread != last.party.thread && (earlier.writes || last.writes);
    if (overlaps && (conflicts || earlier.party.doing == Doing::frees))
      return {earlier.party, last.party};
  }
  return {last.party};
}

} // namespace ctlpool::engine::cached
