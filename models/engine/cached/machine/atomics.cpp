#include "engine/cached/machine/atomics.hpp"

namespace ctlpool::engine::cached {
namespace {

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
  return (acquires(access.order) || access.kind == AtomicKind::store) &&
         (releases(access.order) || access.kind == AtomicKind::load) &&
         (acquires(access.failure_order) || access.kind != AtomicKind::compare_exchange);
}

} // namespace

Accesses::Timing Atomics::timing_of(Exposure exposure) {
  if (exposure == Exposure::early) return Accesses::Timing::early;
  return exposure == Exposure::shared ? Accesses::Timing::step : Accesses::Timing::in_passing;
}

Atomics::Exposure Atomics::exposure_of(Address atomic, AtomicAccess access) {
  if (access.is_last_owners) return Exposure::private_to_thread;
  if (!in_heap(atomic)) {
    const bool is_ours = in_stack_of(threads_.current(), atomic) &&
                         assumptions_.holds(Assumption::stacks_are_private);
    return is_ours ? Exposure::private_to_thread : Exposure::shared;
  }
  const Block* const block = memory_.heap.find(atomic);
  if (block == nullptr || block->live == 0) return Exposure::shared;
  WordUsage& usage = assumptions_.word(block->usage_at(atomic));
  const Word mask = byte_mask(word_of(atomic), atomic, atomic + access.size);
  const bool reads_only = access.kind == AtomicKind::load;
  if (access.result_is_unused && !reads_only) assumptions_.note_counting(usage, mask);
  if (!access.result_is_unused && access.kind != AtomicKind::store)
    assumptions_.note_reading(usage, mask);
  if (memory_.heap.is_private(*block)) return Exposure::private_to_thread;
  if (!reads_only && (mask & ~usage.written) != 0 && !threads_.is_alone())
    assumptions_.learn(usage.written, mask);
  if (access.result_is_unused && (usage.write_only & mask) == mask) return Exposure::unobserved;
  return reads_only && (usage.written & mask) == 0 ? Exposure::unobserved : Exposure::shared;
}

Word Atomics::perform(const AtomicUse& use) {
  const auto& [atomic, operand, expected, access] = use;
  if (execution_.is_peeking()) {
    execution_.skip_in_peek();
    return MemoryModel::latest(atomic, access.size);
  }
  if (!synchronises_fully(access) && !access.reveals_nothing) [[unlikely]]
    memory_.note_unordered_communication();
  const Exposure exposure = exposure_of(atomic, access);
  const Operation operation = operation_of(access.kind);
  execution_.begin(exposure == Exposure::shared ? Mover::neither : Mover::both, operation, use);

  const bool is_constant = access.kind == AtomicKind::load && !in_model(atomic);
  Block* const block = is_constant ? nullptr : memory_.accesses.require_alive(atomic, access.size);
  const bool is_early = std::exchange(loads_early_, false);
  if (is_early || exposure == Exposure::unobserved || execution_.mode().unreduced)
    memory_.accesses.use_in_passing(atomic, access.size);

  if (access.kind == AtomicKind::compare_exchange && access.size == word_size) {
    // If the two are one address, both copies of it change, which the compiler must not overlook.
    memory_.addresses.stand_in(MemoryModel::latest(atomic, word_size), expected, false);
    asm volatile("" : : "r"(&use) : "memory");
  }
  const Word old = MemoryModel::latest(atomic, access.size);
  const bool fails = access.kind == AtomicKind::compare_exchange && old != expected;
  if (!is_constant)
    apply(use, block, old, access.kind != AtomicKind::load && !fails,
          is_early && exposure == Exposure::shared ? Exposure::early : exposure);
  if (!access.result_is_unused || execution_.mode().traced)
    execution_.finish(fails ? Operation::failed_update : operation, atomic, old,
                      MemoryModel::latest(atomic, access.size));
  return old;
}

void Atomics::apply(const AtomicUse& use, Block* block, Word old, bool writes, Exposure exposure) {
  const auto& [atomic, operand, expected, access] = use;
  const int thread = threads_.current();
  MemoryModel& model = memory_.model;
  // Nobody learns anything from a counter that is only added to, so it orders nothing.
  const bool only_counts = exposure == Exposure::unobserved && access.result_is_unused;
  const bool is_checked = program_.mixes_accesses;
  const auto check = [&] {
    if (is_checked) [[unlikely]]
      memory_.accesses.check_atomic(block, atomic, access.size, writes, timing_of(exposure));
  };
  if (!writes) {
    const bool is_load = access.kind == AtomicKind::load;
    if (!only_counts)
      model.load(thread, atomic, access.size, is_load ? access.order : access.failure_order);
    return check();
  }

  // An update is ordered after what it acquires, and it is among what it releases.
  if (is_checked && !only_counts && access.kind != AtomicKind::store)
    model.load(thread, atomic, access.size, access.order);
  check();
  memory_.accesses.before_write(block, atomic, access.size);
  const Word value = result_of(access.kind, old, operand);
  if (only_counts) write_bytes(atomic, access.size, value);
  else if (access.kind == AtomicKind::store)
    model.store(thread, atomic, access.size, value, access.order);
  else model.update(thread, atomic, access.size, value, access.order);
  if (exposure != Exposure::shared) return;
  if (block != nullptr && block->kind == BlockKind::fixed)
    assumptions_.note_change(atomic, old, MemoryModel::latest(atomic, access.size));
  memory_.heap.publish();
}

void Atomics::await(const ValueTest& test) {
  memory_.accesses.note_reading(test.atomic, test.size);
  execution_.begin(Mover::right, Operation::await, test);
  memory_.accesses.require_alive(test.atomic, test.size);
  execution_.finish(Operation::await, test.atomic, test.value, test.value);
}

} // namespace ctlpool::engine::cached
