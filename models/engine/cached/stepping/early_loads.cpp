#include "engine/cached/stepping/early_loads.hpp"

#include <algorithm>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

/// Null unless the thread is about to load an atomic at a fixed address.
const AtomicUse* EarlyLoads::pending_load(int slot) const {
  // Plain writes to an atomic's place are not in the value graph.
  if (machine_.program.mixes_accesses || machine_.execution.mode().unreduced) return nullptr;
  const Pending& pending = machine_.threads[slot].pending;
  if (pending.operation != Operation::load || !machine_.threads.alive().has(slot)) return nullptr;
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
  const Word key =
      Hasher::of(machine_.threads[slot].node.summary.hash,
                 machine_.observation.note_on_thread(slot), value, machine_.assumptions.version());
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
/// touches more than its own stack on the way.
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
      !machine_.memory.accesses.touched_shared_memory() && !machine_.memory.heap.was_changed() &&
      !machine_.observation.recorded() && std::ranges::equal(notes_before, notes)) {
    summaries_.settle();
    const Node& thread = machine_.threads[slot].node;
    Hasher hasher;
    hasher.add(thread.summary.hash);
    for (const Node* node : summaries_.edges_of(thread)) hasher.add(address_of(node));
    result = hasher.value();
  }
  machine_.execution.set_mode(mode);
  machine_.restore(before);
  return result;
}

} // namespace ctlpool::engine::cached
