#include "engine/cached/machine/atomics.hpp"

#include <algorithm>

namespace ctlpool::engine::cached {
namespace {

Operation operation_of(AtomicKind kind) {
  if (kind == AtomicKind::load) return Operation::load;
  return kind == AtomicKind::store ? Operation::store : Operation::update;
}

} // namespace

Accesses::Timing Atomics::timing_of(Exposure exposure) {
  if (exposure == Exposure::early) return Accesses::Timing::early;
  if (exposure == Exposure::uncontended) return Accesses::Timing::as_if_plain;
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
  if (!access.is_the_checkers() && memory_.accesses.is_uncontended(usage, mask))
    return Exposure::uncontended;
  if (!reads_only && (mask & ~usage.written) != 0 && !threads_.is_alone())
    assumptions_.learn(usage.written, mask);
  if (access.result_is_unused && (usage.write_only & mask) == mask) return Exposure::unobserved;
  return reads_only && (usage.written & mask) == 0 ? Exposure::unobserved : Exposure::shared;
}

AtomicHabits Atomics::learn_from(const AtomicUse& use, Exposure exposure) {
  const AtomicAccess access = use.access;
  const bool is_own = access.author == Author::program;
  if (is_weak(access)) [[unlikely]] {
    if (is_own) assumptions_.note_weak_order();
    if (!synchronises_fully(access) && !access.reveals_nothing) {
      memory_.note_unordered_operation();
      if (!is_own && exposure == Exposure::shared && !threads_.is_alone())
        assumptions_.refute(Assumption::communication_synchronises);
    }
  }
  if (exposure == Exposure::private_to_thread || exposure == Exposure::uncontended)
    return AtomicHabits();
  const bool counts = exposure == Exposure::shared && !threads_.is_alone();
  // The checker's own operations are not tested for contention, so no others may rely on that test.
  if (access.is_the_checkers() && program_.mixes_accesses && !threads_.is_alone())
    memory_.accesses.note_contention(use.atomic, access.size);
  return memory_.accesses.note_habits(use.atomic, access.size,
                                      counts ? AtomicHabits::of(access) : AtomicHabits());
}

// With a history, a load can read later all that it can now, and a store can be put behind now by
// all that could come before it later.
Mover Atomics::mover_of(const AtomicUse& use, Exposure exposure, AtomicHabits habits) {
  constexpr int most_ways_to_multiply = 200;
  if (exposure != Exposure::shared) return Mover::both;
  if (!use.access.may_lag() || !assumptions_.moves_stale_accesses(habits)) [[likely]]
    return Mover::neither;
  const bool has_room = execution_.has_fewer_ways_than(most_ways_to_multiply);
  if (use.access.kind != AtomicKind::load) {
    if (!has_room) return Mover::neither_and_first;
    return use.access.kind == AtomicKind::store ? Mover::left : Mover::neither;
  }
  // A round of a spin loop is then one step.
  const bool is_new = std::ranges::count(std::span(loaded_).first(loaded_count_),
                                         Load{use.atomic, ctlpool_top_frame->site}) == 0;
  return has_room && is_new && loaded_count_ < loaded_.size() && !execution_.is_committed()
             ? Mover::both
             : Mover::right;
}

Word Atomics::perform(const AtomicUse& use) {
  const auto& [atomic, operand, expected, access] = use;
  if (execution_.is_peeking()) {
    execution_.skip_in_peek();
    return MemoryModel::latest(atomic, access.size);
  }
  const Exposure exposure = exposure_of(atomic, access);
  const AtomicHabits habits = learn_from(use, exposure);
  const Mover mover = mover_of(use, exposure, habits);
  execution_.begin(mover, operation_of(access.kind), use);
  if (mover != Mover::neither && exposure == Exposure::shared && loaded_count_ < loaded_.size())
    loaded_.at(loaded_count_++) = {atomic, ctlpool_top_frame->site};
  const bool is_early = std::exchange(loads_early_, false);
  if (access.kind == AtomicKind::load && !in_model(atomic)) { // a constant
    const Word value = MemoryModel::latest(atomic, access.size);
    report(use, stale_.access_for(use, value, nullptr, nullptr), value, value);
    return value;
  }
  Block* const block = memory_.accesses.require_alive(atomic, access.size);
  if (is_early || exposure == Exposure::unobserved || execution_.mode().unreduced)
    memory_.accesses.use_in_passing(atomic, access.size);

  memory_.model.begin_event(threads_.current(), atomic);
  History* const history = stale_.history_for(use, habits, exposure == Exposure::shared);
  const StaleAccesses::Choice choice =
      history != nullptr ? stale_.choose(use, *history, habits) : StaleAccesses::Choice{};
  const bool is_stale = history != nullptr && choice.store != history->newest;
  if (!is_stale) stale_.compare_addresses(use, MemoryModel::latest(atomic, access.size));
  const Word old = is_stale ? choice.store->value : MemoryModel::latest(atomic, access.size);
  const MemoryModel::Access made = stale_.access_for(use, old, history, choice.store);
  const Word after = made.writes ? value_after(access, old, operand) : old;
  if (!access.is_the_checkers() && after == old && made.reads) execution_.note_no_effect();
  if (rounds_.any_under_way()) [[unlikely]]
    rounds_.note({.changes = made.writes && (after != old || !made.reads),
                  .is_shared = exposure == Exposure::shared,
                  .is_stale = is_stale,
                  .is_news = !choice.is_from_summary && memory_.model.is_news(made)});

  report_lag(made);
  if (choice.is_from_summary)
    memory_.accesses.check_atomic(block, atomic, access.size, made.writes, timing_of(exposure));
  else
    apply(use, block, made, old,
          is_early && exposure == Exposure::shared ? Exposure::early : exposure);
  if (history != nullptr && made.writes) stale_.after_store(*history, habits);
  report(use, made, old, after);
  return old;
}

void Atomics::apply(const AtomicUse& use, Block* block, MemoryModel::Access access, Word old,
                    Exposure exposure) {
  const Address atomic = use.atomic;
  MemoryModel& model = memory_.model;
  // Nobody learns anything from a counter that is only added to, so it orders nothing.
  const bool only_counts = exposure == Exposure::unobserved && use.access.result_is_unused;
  if (only_counts) access.order = MemoryOrder::relaxed;
  if (exposure == Exposure::uncontended)
    memory_.accesses.check_for_contention(*block, atomic, access.size, access.writes);
  const bool is_undefined =
      access.history != nullptr && access.writes &&
      memory_.shadows.load(block, atomic, access.size) == byte_mask(0, 0, access.size);
  // An update is ordered after what it acquires, and it is among what it releases.
  Store* const store =
      only_counts && access.history == nullptr ? nullptr : model.read(access, is_undefined);
  if (program_.mixes_accesses) [[unlikely]]
    memory_.accesses.check_atomic(block, atomic, access.size, access.writes, timing_of(exposure));
  else if (access.writes && execution_.mode().watched != 0 && !execution_.mode().unreduced)
    execution_.note_access(atomic, access.size, Doing::writes_atomically);
  if (!access.writes) return;
  if (store != nullptr && execution_.mode().traced) store->event = execution_.tracing().events();
  memory_.accesses.before_write(block, atomic, access.size);
  const Word value = value_after(use.access, old, use.operand);
  if (only_counts && store == nullptr) write_bytes(atomic, access.size, value);
  else model.write(access, store, value);
  if (exposure != Exposure::shared) return;
  threads_.reach().note_store();
  if (program_.mixes_accesses) threads_.reach().glance_at(Glance::waiters); // for SpinRounds::note
  if (block != nullptr && block->kind == BlockKind::fixed && store == nullptr)
    assumptions_.note_change(atomic, old, value);
  memory_.heap.publish();
}

void Atomics::report_lag(const MemoryModel::Access& access) {
  if (!execution_.mode().traced || !access.is_stale()) return;
  const Store& store = *access.store;
  execution_.note_lag({.order = name_of(access.order),
                       .store_event = store.event,
                       .store_order = name_of(store.order),
                       .next_event = store.newer->event,
                       .next_order = name_of(store.newer->order)});
}

void Atomics::report(const AtomicUse& use, const MemoryModel::Access& access, Word old,
                     Word after) {
  if (use.access.result_is_unused && !execution_.mode().traced) return;
  const bool fails = use.access.kind == AtomicKind::compare_exchange && !access.writes;
  execution_.finish(fails ? Operation::failed_update : operation_of(use.access.kind), use.atomic,
                    old, after);
}

void Atomics::fence(MemoryOrder order) {
  if (order != MemoryOrder::seq_cst) assumptions_.note_weak_order();
  if (!threads_.is_alone()) assumptions_.note_fence(order);
  if (rounds_.any_under_way() && acquires(order)) [[unlikely]] {
    const int thread = threads_.current();
    const bool is_news = !memory_.clocks.knows(thread, memory_.model.fences_of(thread).unacquired);
    rounds_.note({.changes = false, .is_shared = false, .is_stale = false, .is_news = is_news});
  }
  // A thread that comes to know of a new block through this need not know of all that follows.
  if (releases(order)) memory_.heap.publish();
  memory_.model.fence(threads_.current(), order);
}

void Atomics::await(const ValueTest& test) {
  memory_.accesses.note_waiting(test.atomic, test.size);
  execution_.begin(Mover::right, Operation::await, test);
  memory_.accesses.require_alive(test.atomic, test.size);
  execution_.finish(Operation::await, test.atomic, test.value, test.value);
}

} // namespace ctlpool::engine::cached
