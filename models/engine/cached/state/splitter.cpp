#include "engine/cached/state/splitter.hpp"

#include <algorithm>
#include <utility>

#include "engine/cached/state/side_state.hpp"

namespace ctlpool::engine::cached {

bool Splitter::may_split() const {
  const Assumptions& assumptions = machine_.assumptions;
  return assumptions.holds(Assumption::steps_follow_from_keys) &&
         assumptions.holds(Assumption::communication_synchronises) &&
         assumptions.holds(Assumption::loads_see_the_newest) &&
         assumptions.holds(Assumption::stacks_are_private) &&
         assumptions.holds(Assumption::dead_addresses_are_not_compared) &&
         !machine_.keeps_addresses() && machine_.memory.addresses.placement().decisions().empty() &&
         machine_.clock.timeline().is_untouched();
}

Word Splitter::content_of(const Node& node) const {
  return machine_.threads.has_node(node) ? Word{node.summary.hash != 0} : node.summary.hash;
}

Splitter::Loose* Splitter::find_loose(const Node& node) {
  return node.record >= first_record_ ? &loose_[node.record - first_record_] : nullptr;
}

[[gnu::always_inline]] inline Word Splitter::add_shared(Split& split, Node& node) {
  if (node.visit <= epoch_) {
    const Loose* const known = find_loose(node);
    split.shared.emplace_back(&node, node.summary, known != nullptr ? known->holders : ThreadSet());
    node.visit = epoch_ + fixed_count_ + split.shared.size();
    if (known == nullptr) unfound_blocks_ -= node.summary.must_be_found;
  }
  return node.visit - epoch_;
}

void Splitter::walk_shared(Split& split) {
  Hasher hasher = hasher_; // so that it stays in registers
  for (; walked_ < split.shared.size(); ++walked_) {
    const Node& node = *split.shared[walked_].node;
    hasher.add(content_of(node));
    for (Node* target : targets_of(node)) hasher.add(add_shared(split, *target));
  }
  hasher_ = hasher;
}

void Splitter::add_roots(Split& split) {
  const std::span<Block* const> fixed = machine_.memory.heap.fixed_blocks();
  fixed_count_ = fixed.size();
  for (Word visit = epoch_; Block * block : fixed) block->node.visit = ++visit;
  Hasher hasher = hasher_;
  for (const Block* block : fixed) {
    unfound_blocks_ -= block->node.summary.must_be_found;
    hasher.add(block->node.summary.hash);
    for (Node* target : summaries_.edges_of(block->node)) hasher.add(add_shared(split, *target));
  }
  for (Block& global : machine_.memory.allocator.globals()) {
    if (global.kind != BlockKind::fixed) add_shared(split, global.node);
  }
  add_shared(split, machine_.threads.node_of(0));
  const std::span<Node* const> of_the_first = summaries_.edges_of(machine_.threads[0].node);
  hasher.add(of_the_first.size());
  for (Node* target : of_the_first) hasher.add(add_shared(split, *target));
  hasher_ = hasher;
  walk_shared(split);
  split.rooted = split.shared.size();
}

/// Notes that a thread leads to the node or, with no holder, that it is adrift. Returns false if
/// that is known, or the node is rooted.
[[gnu::always_inline]] inline bool Splitter::mark(Node& node, ThreadSet holder) {
  if (node.visit > epoch_) return false;
  if (Loose* const held = find_loose(node)) {
    if (holder.empty() ? held->is_adrift : !(held->holders & holder).empty()) return false;
    held->holders = held->holders | holder;
    held->is_adrift |= holder.empty();
    has_shared_loose_ones_ = true;
    return true;
  }
  node.record = first_record_ + loose_.size();
  unfound_blocks_ -= node.summary.must_be_found;
  loose_.emplace_back(&node, holder, holder.empty());
  has_shared_loose_ones_ |= holder.empty();
  return true;
}

/// Marks those, and all that they lead to.
void Splitter::spread(std::span<Node* const> from, ThreadSet holder) {
  for (;; stack_.pop_back()) {
    for (Node* node : from) {
      if (mark(*node, holder) && node->summary.edge_count != 0) stack_.push_back(node);
    }
    if (stack_.empty()) return;
    from = targets_of(*stack_.back());
  }
}

void Splitter::find_holders() {
  for (const int slot : machine_.threads.alive()) {
    Node& thread = machine_.threads.node_of(slot);
    mark(thread, ThreadSet::only(slot));
    spread(summaries_.edges_of(thread), ThreadSet::only(slot));
  }
  for (Block& block : machine_.memory.heap.live_blocks()) {
    if (unfound_blocks_ == 0) return;
    Node* const node = &block.node;
    if (node->summary.must_be_found != 0 && find_loose(*node) == nullptr) spread({&node, 1}, {});
  }
}

void Splitter::add_own(Split::Own& own, int slot) {
  Node& thread = machine_.threads.node_of(slot);
  std::vector<const Node*>& linked = linked_[slot];
  linked.clear();
  own.nodes.clear();
  own.nodes.push_back(&thread);
  // Own nodes count up from 1, and links down from -1.
  const auto name_of = [&](Node& node) __attribute__((always_inline)) -> Word {
    Loose* const held = find_loose(node);
    if (held != nullptr && !held->is_shared()) {
      if (held->own_number != 0) return held->own_number;
      if (&node != &thread) own.nodes.push_back(&node);
      return held->own_number = static_cast<std::uint32_t>(own.nodes.size());
    }
    const auto index = static_cast<Word>(std::ranges::find(linked, &node) - linked.begin());
    if (index == linked.size()) linked.push_back(&node);
    return ~index;
  };
  Hasher hasher;
  hasher.add(slot == 0 ? 1 : 0);
  hasher.add(name_of(thread));
  for (std::size_t next = 0; next < own.nodes.size();) { // which grows
    const Node& node = *own.nodes[next++];
    hasher.add(node.summary.hash);
    for (Node* target : summaries_.edges_of(node)) hasher.add(name_of(*target));
  }
  own.body = Hasher::of(hasher.value());
  own.face = side_state_of_thread(machine_, slot);
  own.subjects.count = 0;
}

ThreadSet Splitter::holders_of_subjects() {
  ThreadSet holders;
  for (const Node* subject : machine_.observation.subjects()) {
    if (const Loose* const held = find_loose(*subject)) holders = holders | held->holders;
  }
  return holders;
}

void Splitter::add_subjects_of(Split::Own& own, int slot) {
  const std::span<const Node* const> subjects = machine_.observation.subjects();
  RankedSubjects ranked;
  Word notes = 0;
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    const Loose* const held = find_loose(*subjects[subject]);
    if (held == nullptr || held->is_shared() || !held->holders.has(slot) ||
        !holds_its_note(machine_, subject))
      continue;
    ranked.add(subject, held->own_number);
    notes += side_state_of_subject(machine_, subject, held->own_number);
  }
  if (ranked.size() != 0) own.body = Hasher::of(own.body, notes);
  own.subjects = {ranked.list(), ranked.size()};
}

/// The rank rests on the shared part alone, so most steps need no other thread's to keep the order.
void Splitter::rank_loose_blocks(const Split& split, std::span<const std::uint8_t> lineup) {
  constexpr Word scatter = 0x9e3779b97f4a7c15;
  for (Loose& held : loose_) {
    if (!held.is_shared()) continue;
    held.rank += content_of(*held.node);
    for (const Node* target : targets_of(*held.node)) {
      held.rank = held.rank * scatter + content_of(*target) + number_of(*target);
      if (Loose* const inner = find_loose(*target)) inner->is_inner = true;
    }
  }
  const std::span<const Node* const> subjects = machine_.observation.subjects();
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    if (Loose* const held = find_loose(*subjects[subject]);
        held != nullptr && holds_its_note(machine_, subject)) {
      held->rank += side_state_of_subject(machine_, subject, 1);
      held->is_subject = true;
    }
  }
  for (std::uint32_t position = 0; position < lineup.size(); ++position) {
    const int slot = lineup[position];
    Signature::sign(position, split.owns[slot].body, split.owns[slot].face, linked_[slot],
                    [this](const Node* node) {
                      Loose* const held = find_loose(*node);
                      return held != nullptr ? &held->signature : nullptr;
                    });
  }
}

bool Splitter::are_twins(std::span<Loose* const> alike) const {
  return alike.size() <= Twins::most && std::ranges::all_of(alike, [this](const Loose* held) {
           return !held->is_inner && !held->is_subject && !machine_.threads.has_node(*held->node) &&
                  targets_of(*held->node).empty();
         });
}

/// False if two of them cannot be told apart.
bool Splitter::add_loose_blocks(Split& split, bool inner_ones) {
  ranking_.clear();
  for (Loose& held : loose_) {
    if (held.is_shared() && held.is_inner == inner_ones && held.node->visit <= epoch_)
      ranking_.push_back(&held);
  }
  std::ranges::sort(ranking_, {},
                    [](const Loose* held) { return std::pair(held->rank, held->signature); });
  for (std::size_t first = 0, end = 0; first < ranking_.size(); first = end) {
    while (end < ranking_.size() && ranking_[end]->rank == ranking_[first]->rank) ++end;
    const auto alike = std::span(ranking_).subspan(first, end - first);
    if (alike.size() == 1) continue;
    if (split.twins.count == 0 && are_twins(alike)) {
      split.twins = {static_cast<SharedNumber>(split.shared.size() + first + 1),
                     static_cast<std::uint32_t>(alike.size())};
      continue;
    }
    const auto parts_that_hold = [](const Loose* held) { return held->signature.parts; };
    if (std::ranges::adjacent_find(alike, {}, parts_that_hold) != alike.end()) return false;
    split.has_ties = true;
  }
  hasher_.add(ranking_.size());
  for (const Loose* held : ranking_) add_shared(split, *held->node);
  walk_shared(split);
  return true;
}

void Splitter::add_shared_subjects(Split& split) {
  const std::span<const Node* const> subjects = machine_.observation.subjects();
  RankedSubjects ranked;
  Word notes = 0;
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    const Word number = names().number_of(*subjects[subject]);
    if (holds_its_note(machine_, subject)) {
      if (number != 0) ranked.add(subject, number);
      else if (find_loose(*subjects[subject]) != nullptr) continue;
    }
    notes += side_state_of_subject(machine_, subject, number);
  }
  hasher_.add(notes);
  split.subjects = {ranked.list(), ranked.size()};
}

/// False if one of them is about a block that is in the state and is not rooted.
bool Splitter::add_unjoined_groups() {
  const auto is_loose = [&](Address place) {
    const Node* const node = names().target_of(place);
    return node != nullptr && node->summary.hash != 0 && find_loose(*node) != nullptr;
  };
  for (const auto& [group, accesses] : machine_.threads.unjoined().all()) {
    if (is_loose(group) || std::ranges::any_of(machine_.execution.trailing_in(accesses), is_loose,
                                               &TrailingAccesses::Access::word))
      return false;
  }
  hasher_.add(side_state_of_unjoined_groups(machine_, names()));
  return true;
}

bool Splitter::split(Split& into, std::span<const std::uint8_t> lineup) {
  if (!may_split()) return false;
  summaries_.settle();
  const Heap& heap = machine_.memory.heap;
  epoch_ = Node::reserve_numbers(heap.blocks().size() + max_threads);
  first_record_ = epoch_ + 1;
  unfound_blocks_ = heap.owned_count();
  hasher_ = {};
  walked_ = 0;
  loose_.clear();
  has_shared_loose_ones_ = false;
  into.shared.clear();
  into.twins = {};
  into.has_ties = false;
  into.has_outcomes = machine_.observation.notes().has_outcomes;
  into.threads = machine_.threads.alive();

  hasher_.add(side_state_of_run(machine_));
  add_roots(into);
  find_holders();
  for (const int slot : into.threads) add_own(into.owns[slot], slot);
  for (const int slot : holders_of_subjects()) add_subjects_of(into.owns[slot], slot);
  if (has_shared_loose_ones_) {
    rank_loose_blocks(into, lineup);
    // What is left after the first round lies on cycles.
    if (!add_loose_blocks(into, false) || !add_loose_blocks(into, true)) return false;
  }
  for (const int slot : into.threads) {
    std::vector<SharedNumber>& links = into.owns[slot].links;
    links.clear();
    for (const Node* node : linked_[slot]) links.push_back(number_of(*node));
  }
  add_shared_subjects(into);
  if (!add_unjoined_groups()) return false;
  into.hash = Hasher::of(hasher_.value());
  return true;
}

Outline::Place Splitter::place_of(const Split::Own& own, Address address) const {
  const Node* const node = names().target_of(address);
  const Block* const block = machine_.memory.heap.find(address);
  if (node == nullptr || (block != nullptr && block->kind == BlockKind::fixed))
    return {.offset = address};
  const auto link = std::ranges::find(own.links, number_of(*node));
  if (link == own.links.end()) return {.offset = Outline::unshared};
  return {static_cast<int>(link - own.links.begin()),
          block != nullptr ? address - block->start : stack_top(stack_owner(address)) - address};
}

Outline Splitter::outline_of(const Split& split, int slot) const {
  const Split::Own& own = split.owns[slot];
  const Thread& thread = machine_.threads[slot];
  Outline outline{.operation = thread.pending.operation,
                  .is_polling = machine_.rounds.share_of_state(slot) != 0,
                  .subject_count = split.has_outcomes ? own.subjects.count : 0,
                  .stance = {place_of(own, thread.group)},
                  .trailing = {}};
  if (outline.operation == Operation::lock)
    outline.lock = place_of(own, thread.pending.as<MutexUse>().mutex);
  if (outline.operation == Operation::wake) {
    outline.lock = place_of(own, thread.pending.as<Wait>().mutex);
    for (const Word operand : thread.pending.words())
      outline.stance.push_back(place_of(own, operand));
    // A notification reads the waiter's flag, and this one is in no shared part.
    if (const Wait& wait = thread.pending.as<Wait>();
        place_of(own, wait.flag).offset == Outline::unshared)
      outline.stance.push_back({.offset = Conditions::own_reasons_to_wake(wait)});
  }
  for (const TrailingAccesses::Access& access : machine_.execution.trailing_of(slot)) {
    if (const Outline::Place word = place_of(own, access.word); word.offset != Outline::unshared)
      outline.trailing.push_back({word, access.written != 0});
  }
  return outline;
}

} // namespace ctlpool::engine::cached
