#pragma once

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {

/// Names places in memory by the numbers that one walk has given to blocks and threads.
class PlaceNames {
public:
  PlaceNames(Machine& machine, Word epoch) : machine_(machine), epoch_(epoch) {}

  [[nodiscard]] Word number_of(const Node& node) const {
    return node.visit > epoch_ ? node.visit - epoch_ : 0;
  }

  /// The block or thread that a value points into; null for a number.
  [[nodiscard]] Node* target_of(Word value) const {
    const Address address = without_tag(value);
    if (in_stacks(address)) return &machine_.threads.node_of(stack_owner(address));
    const Heap& heap = machine_.memory.heap;
    Block* const block = is_name(address) ? heap.find_named(address) : heap.find(address);
    return block != nullptr ? &block->node : nullptr;
  }

  /// 0 if the place is no part of the state.
  [[nodiscard]] Word of(Address place) const {
    if (in_stacks(place)) {
      const int owner = stack_owner(place);
      if (!machine_.threads.alive().has(owner)) return 0;
      return number_of(machine_.threads[owner].node) << 32U | (stack_top(owner) - place);
    }
    const Block* const block = machine_.memory.heap.find(place);
    if (block == nullptr || block->live == 0 || number_of(block->node) == 0) return 0;
    return number_of(block->node) << 32U | (place - block->start);
  }

  /// What stands for a value, whose target the walk has reached.
  [[nodiscard]] Word of_value(Word value) const {
    const Node* const target = target_of(value);
    if (target == nullptr || machine_.keeps_addresses()) return value;
    const Address address = without_tag(value);
    Word offset = 0;
    if (in_stacks(address)) offset = stack_top(stack_owner(address)) - address;
    else if (!is_name(address)) offset = address - machine_.memory.heap.find(address)->start;
    return Hasher::of(number_of(*target), offset, tag_of(value));
  }

private:
  Machine& machine_;
  Word epoch_;
};

} // namespace ctlpool::engine::cached
