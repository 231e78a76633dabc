#include "engine/cached/state/fingerprint.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/cached/state/placement_hash.hpp"
#include "engine/cached/state/side_state.hpp"

namespace ctlpool::engine::cached {

/// Breadth first, an edge at a time. Whether a node is new cannot be predicted, so the loop does
/// the same work either way instead of branching.
void Fingerprinter::walk() {
  Node* const* const edges = summaries_.edges().data();
  Node** end = queue_.data() + std::exchange(queued_, 0);
  Hasher hasher = hasher_;
  const Word epoch = epoch_;
  Word last_visit = last_visit_;
  std::uint32_t found_blocks = 0;
  for (Node** next = queue_.data(); next != end; ++next) {
    Node& node = **next;
    const Node::Summary summary = node.summary;
    const Word if_new = node.visit <= epoch ? ~Word{0} : 0;
    last_visit -= if_new;
    node.visit = (last_visit & if_new) | (node.visit & ~if_new);
    hasher.add((summary.hash & if_new) + (node.visit - epoch));
    found_blocks += summary.must_be_found & if_new;
    const std::size_t count = summary.edge_count & if_new;
    std::memcpy(end, edges + summary.first_edge, Summaries::edge_padding * word_size);
    if (count > Summaries::edge_padding) [[unlikely]]
      std::copy_n(edges + summary.first_edge, count, end);
    end += count;
  }
  hasher_ = hasher;
  last_visit_ = last_visit;
  unfound_blocks_ -= found_blocks;
}

/// Pointers to these are hashed as they are, so no edge leads there, and they need no walk.
void Fingerprinter::add_fixed_blocks() {
  Hasher hasher;
  Word last_visit = last_visit_;
  for (Block* block : machine_.memory.heap.fixed_blocks()) {
    Node& node = block->node;
    hasher.add(node.summary.hash);
    node.visit = ++last_visit;
    unfound_blocks_ -= node.summary.must_be_found;
    for (Node* target : summaries_.edges_of(node)) add_root(*target);
  }
  hasher_.add(hasher.value());
  last_visit_ = last_visit;
}

/// Orders the threads that nothing points to. Any order is sound; the less it depends on slots,
/// the more symmetric states fall together.
Word Fingerprinter::rank_of(int slot) const {
  const Node& thread = machine_.threads[slot].node;
  Word rank = thread.summary.hash + side_state_of_thread(machine_, slot);
  for (const Node* node : summaries_.edges_of(thread))
    rank = rank * 0x9e3779b97f4a7c15 + node->summary.hash + number_of(*node);
  return rank;
}

void Fingerprinter::add_remaining_threads() {
  // The low bits of a rank make room for the slot, so that plain numbers are sorted.
  std::array<Word, max_threads> ranks; // NOLINT(*-member-init): filled below
  std::size_t count = 0;
  for (const int slot : machine_.threads.alive()) {
    if (number_of_thread(slot) == 0) ranks[count++] = rank_of(slot) * max_threads + slot;
  }
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t place = 0;
    for (std::size_t other = 0; other < count; ++other)
      place += ranks[other] < ranks[index] ? 1 : 0;
    queue_[place] = &machine_.threads.node_of(static_cast<int>(ranks[index] % max_threads));
  }
  queued_ = count;
  walk();
}

/// They are leaks, unless a collectable block that has left the state still owns them.
void Fingerprinter::add_unreachable_blocks() {
  for (Block& block : machine_.memory.heap.live_blocks()) {
    if (unfound_blocks_ == 0) return;
    if (block.node.summary.must_be_found == 0 || number_of(block.node) != 0) continue;
    add_root(block.node);
    walk();
  }
}

/// What the observer has noted about the run, and about each thread and subject by its number.
void Fingerprinter::add_notes() {
  Word notes = 0;
  for (const int slot : machine_.threads.alive())
    notes += Hasher::of(side_state_of_thread(machine_, slot) + (number_of_thread(slot) << 8U));
  RankedSubjects ranked;
  const std::span<const Node* const> subjects = machine_.observation.subjects();
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    const Word number = number_of(*subjects[subject]);
    if (number != 0 && machine_.observation.notes().has_outcomes) ranked.add(subject, number);
    notes += side_state_of_subject(machine_, subject, number);
  }
  order_ = {ranked.list()};
  hasher_.add(notes);
}

/// A pointer that the walk cannot see may lead to any of them.
void Fingerprinter::add_all_blocks() {
  for (Block& block : machine_.memory.heap.blocks()) {
    if (block.successor != nullptr || number_of(block.node) != 0) continue;
    add_root(block.node);
    walk();
  }
}

void Fingerprinter::add_placement() {
  const Placement& placement = machine_.memory.addresses.placement();
  const bool lives_matter =
      !machine_.assumptions.holds(Assumption::dead_addresses_are_not_compared);
  if (placement.decisions().empty() && !lives_matter) [[likely]]
    return;
  const BlockNames name_of = [this](const Block& block) {
    return block.kind == BlockKind::fixed ? block.start : number_of(block.node);
  };
  hasher_.add(hash_of_decisions(placement, name_of));
  if (lives_matter) hasher_.add(hash_of_lives(placement, machine_.memory.heap, name_of));
}

/// A store that can still be read leads to what it points to.
void Fingerprinter::add_old_values() {
  for (Word before = 0; std::exchange(before, last_visit_) != last_visit_;) {
    knowledge_.for_each_old_value(names(), [this](Word value) {
      Node* const target = names().target_of(value);
      if (target == nullptr || number_of(*target) != 0) return;
      add_root(*target);
      walk();
    });
  }
}

Word Fingerprinter::take() {
  summaries_.settle();
  const Heap& heap = machine_.memory.heap;
  const std::size_t most_nodes = heap.blocks().size() + max_threads;
  const std::size_t most_queued = most_nodes + summaries_.edges().size() + Summaries::edge_padding;
  if (queue_.size() < most_queued) queue_.resize(2 * most_queued);
  epoch_ = last_visit_ = Node::reserve_numbers(most_nodes);
  unfound_blocks_ = heap.owned_count();
  hasher_ = {};
  hasher_.add(side_state_of_run(machine_));

  add_fixed_blocks();
  for (Block& global : machine_.memory.allocator.globals()) {
    if (global.kind != BlockKind::fixed) add_root(global.node);
  }
  add_root(machine_.threads.node_of(0));
  walk();
  add_remaining_threads();
  // With weak orders the two sides of a race may be any number of steps apart on every schedule,
  // so looking one step ahead is not enough: what could still race is part of the state.
  const bool has_knowledge = !machine_.assumptions.holds(Assumption::communication_synchronises);
  if (has_knowledge) [[unlikely]] {
    knowledge_.restart();
    add_old_values();
  }
  const Word visits_of_reachable = last_visit_;
  add_unreachable_blocks();
  if (!machine_.assumptions.may_rename()) add_all_blocks();
  if (has_knowledge) [[unlikely]] {
    if (last_visit_ != visits_of_reachable) add_old_values();
    hasher_.add(knowledge_.hash(names()));
    hasher_.add(machine_.stale.has_a_pool_lagged() ? 1 : 0);
  }
  add_placement();
  add_notes();
  hasher_.add(side_state_of_unjoined_groups(machine_, names()));
  if (const Word time = machine_.clock.hash(); time != 0) [[unlikely]]
    hasher_.add(time);
  return std::max<Word>(hasher_.value(), 1);
}

} // namespace ctlpool::engine::cached
