#include <algorithm>
#include <cstring>

#include "engine/cached/hasher.hpp"
#include "engine/cached/machine.hpp"

namespace ctlpool::engine::cached {

/// Turns words into a hash and a list of edges.
class Machine::Summariser {
public:
  Summariser(Machine& machine, int own_stack)
      : machine_(machine), own_stack_(own_stack), first_edge_(machine.world_.edge_count),
        next_edge_(first_edge_) {}

  void add_plain(Word value) { hasher_.add(value); }
  void add(Word value) { hasher_.add(cached::in_model(value) ? rename(value) : value); }

  void add_bytes(Address start, std::size_t size) {
    for (; size >= word_size; start += word_size, size -= word_size) {
      Word value = 0;
      std::memcpy(&value, at(start), word_size);
      add(value);
    }
    for (; size > 0; ++start, --size) add_plain(*at<std::uint8_t>(start));
  }

  Node::Summary finish(bool must_be_found) {
    machine_.world_.edge_count = next_edge_;
    return {hasher_.value(), first_edge_, next_edge_ - first_edge_, must_be_found ? 1U : 0U};
  }

private:
  static constexpr std::uint32_t recent_edges = 8;

  /// What stands for a pointer. It stays within the model's addresses, so no plain word equals it.
  Word rename(Address pointer) {
    if (machine_.mode_.keeps_addresses) [[unlikely]]
      hasher_.add(pointer);
    if (!in_heap(pointer)) {
      const int owner = stack_owner(pointer);
      if (owner != own_stack_) hasher_.add(edge_to(machine_.threads_[owner].node));
      return stacks_base + (stack_top(owner) - pointer);
    }
    Block* const block = machine_.heap_.find(pointer);
    if (block == nullptr || block->kind == BlockKind::pinned) return pointer;
    hasher_.add(edge_to(block->node));
    return heap_base + (pointer - block->start);
  }

  /// A thread holds the same pointer in frame after frame; one edge serves them all.
  Word edge_to(Node& node) {
    std::vector<Node*>& edges = machine_.edges_;
    const std::uint32_t oldest = next_edge_ - std::min(next_edge_ - first_edge_, recent_edges);
    std::uint32_t edge = oldest;
    while (edge < next_edge_ && edges[edge] != &node) ++edge;
    if (edge == next_edge_) {
      if (edge + edge_padding >= edges.size()) [[unlikely]]
        edges.resize(2 * edges.size());
      edges[next_edge_++] = &node;
    }
    return heap_base - 1 - (edge - first_edge_);
  }

  Machine& machine_;
  int own_stack_;
  std::uint32_t first_edge_;
  std::uint32_t next_edge_;
  Hasher hasher_;
};

void Machine::summarise(Block& block) {
  Summariser summariser(*this, -1);
  const Word* const words = at(block.start);
  for (std::uint32_t index = 0, count = block.word_count(); index < count; ++index)
    summariser.add(words[index] & ~facts_.word(block.first_fact + (index & block.fact_mask)).ghost);
  // Facts are learned by class, so blocks of different classes must not stand in for each other.
  summariser.add_plain(Word{block.first_fact} << 32U | block.size);
  undo_.save(block.node.summary);
  block.node.summary = summariser.finish(block.kind != BlockKind::scaffolding);
}

void Machine::summarise(int slot) {
  Thread& thread = threads_[slot];
  Summariser summariser(*this, slot);
  const Request& request = thread.pending;
  summariser.add_plain(static_cast<Word>(request.operation) | Word{thread.uncaught_exceptions}
                                                                  << 8U);
  summariser.add_plain(request.flags);
  summariser.add_plain(thread.history + (mode_.keeps_addresses ? slot : 0));
  for (const Word value : {request.object, request.first, request.second, thread.group,
                           thread.value, thread.caught_exceptions})
    summariser.add(value);
  thread.for_each_frame(
      [&](const CallSite& site, const Word* values) {
        summariser.add_plain(address_of(&site));
        for (std::uint32_t index = 0; index < site.value_count; ++index)
          summariser.add(values[index]);
      },
      [&](Address start, std::size_t size) { summariser.add_bytes(start, size); });
  thread.node.summary = summariser.finish(false);
}

Word Machine::observer_note(int slot) const {
  Word note = 0;
  if (!observer_memory_.threads.empty())
    std::memcpy(&note, &observer_memory_.threads[slot * word_size], word_size);
  return note;
}

void Machine::settle() {
  heap_.settle([this](Block& block) { summarise(block); });
  for (const int slot : unsettled_) {
    if (world_.alive.has(slot)) summarise(slot);
    else threads_[slot].node.summary = {};
  }
  unsettled_ = {};
}

} // namespace ctlpool::engine::cached
