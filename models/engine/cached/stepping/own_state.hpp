#pragma once

#include <algorithm>
#include <vector>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/state/summaries.hpp"

namespace ctlpool::engine::cached {

/// Hashes a thread together with the local variables that stay with it.
class OwnStates {
public:
  struct State {
    Word contents;
    Word targets; // which blocks and threads they point to
    bool operator==(const State&) const = default;
  };

  OwnStates(Machine& machine, Summaries& summaries) : machine_(machine), summaries_(summaries) {}

  State of(int slot) {
    summaries_.settle();
    Hasher contents;
    Hasher targets;
    nodes_.assign(1, &machine_.threads[slot].node);
    for (std::size_t next = 0; next < nodes_.size(); ++next) {
      contents.add(nodes_[next]->summary.hash);
      for (const Node* node : summaries_.edges_of(*nodes_[next])) {
        targets.add(address_of(node));
        if (!machine_.memory.heap.is_unshared_local_of(slot, *node)) continue;
        const auto known = std::ranges::find(nodes_, node);
        contents.add(static_cast<Word>(known - nodes_.begin()));
        if (known == nodes_.end()) nodes_.push_back(node);
      }
    }
    return {contents.value(), targets.value()};
  }

private:
  Machine& machine_;
  Summaries& summaries_;
  std::vector<const Node*> nodes_;
};

} // namespace ctlpool::engine::cached
