#include "engine/cached/stepping/early_loads.hpp"

#include <algorithm>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

/// Null unless the thread is about to load an atomic at a fixed address.
const AtomicUse* EarlyLoads::pending_load(int slot) const {
  if (machine_.execution.mode().unreduced ||
      !machine_.assumptions.holds(Assumption::loads_see_the_newest))
    return nullptr;
  // A plain write, which the value graph lacks, races with the load. That needs the look-ahead.
  if (machine_.program.mixes_accesses &&
      !machine_.assumptions.holds(Assumption::communication_synchronises))
    return nullptr;
  const Pending& pending = machine_.threads[slot].pending;
  if (pending.operation != Operation::load || !machine_.threads.alive().has(slot)) return nullptr;
  // What a comparison of addresses gives then depends on more than the thread's own state.
  if (!machine_.assumptions.holds(Assumption::dead_addresses_are_not_compared) ||
      !machine_.memory.addresses.placement().decisions().empty())
    return nullptr;
  if (!machine_.execution.trailing_of(slot).empty()) return nullptr; // they must stay for a while
  const auto& load = pending.as<AtomicUse>();
  const Block* const block = machine_.memory.heap.find(load.atomic);
  return block != nullptr && block->kind == BlockKind::fixed && block->live != 0 ? &load : nullptr;
}

bool EarlyLoads::waits_at_a_settled_load(int slot) {
  const AtomicUse* const load = pending_load(slot);
  if (load == nullptr) return false;
  const Word value = MemoryModel::latest(load->atomic, load->access.size);
  summaries_.settle();
  Word& contents = machine_.threads.own_contents_of(slot);
  if (contents == 0) contents = own_states_.of(slot).contents;
  const Word key = Hasher::of(contents, machine_.observation.note_on_thread(slot), value,
                              machine_.assumptions.version());
  Memo& memo = memos_[key % memos_.size()];
  if (memo.key != key) memo = {key, gives_one_result(slot, *load, value)};
  return memo.is_settled;
}

bool EarlyLoads::gives_one_result(int slot, AtomicUse load, Word value) {
  const std::optional<Word> result = result_of(slot, load, value);
  const auto all_agree = [&](const std::optional<ValueGraph::Values>& future) {
    return result && future && std::ranges::all_of(future->all().subspan(1), [&](Word other) {
             return result_of(slot, load, other) == result;
           });
  };
  ValueGraph& graph = machine_.assumptions.values();
  // Most loads fail the first test, and so never make a new value cost a fresh start.
  return all_agree(graph.future_of(load.atomic, value)) &&
         all_agree(graph.rely_on_future_of(load.atomic, value));
}

/// Tries the load on any value. Returns a hash of the thread at its next operation, unless it
/// touches more than its own stack and local variables on the way.
std::optional<Word> EarlyLoads::result_of(int slot, const AtomicUse& load, Word value) {
  const Machine::Mark before = machine_.undo.mark();
  const RunMode mode = machine_.execution.mode();
  const std::span<const std::byte> notes = machine_.observation.notes().all;
  const std::vector<std::byte> notes_before(notes.begin(), notes.end());
  machine_.undo.save_around(load.atomic, load.access.size);
  write_bytes(load.atomic, load.access.size, value);

  machine_.execution.set_mode({.unmerged = true});
  Transition trial{.thread = slot};
  std::optional<Word> result;
  if (machine_.step(trial) && trial.choices.met == 0 &&
      !machine_.memory.accesses.touched_shared_memory() &&
      machine_.memory.heap.has_changed_only_locals() && !machine_.observation.recorded() &&
      std::ranges::equal(notes_before, notes)) {
    const OwnStates::State state = own_states_.of(slot);
    result = Hasher::of(state.contents, state.targets);
  }
  machine_.execution.set_mode(mode);
  machine_.restore(before);
  return result;
}

} // namespace ctlpool::engine::cached
