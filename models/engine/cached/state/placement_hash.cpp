#include "engine/cached/state/placement_hash.hpp"

#include <algorithm>
#include <vector>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

Word hash_of_decisions(const Placement& placement, const BlockNames& name_of) {
  using Decision = Placement::Decision;
  Word sum = 0;
  for (const Decision& decision : placement.decisions()) {
    const Word name = name_of(*decision.block);
    const Word other = decision.other != nullptr ? name_of(*decision.other) : 1;
    if (name == 0 || other == 0 || decision.kind == Decision::Kind::reuse) continue;
    Word value = decision.value;
    if (decision.kind == Decision::Kind::rank) { // only the order counts
      value = std::ranges::count_if(placement.decisions(), [&](const Decision& lower) {
        return lower.kind == decision.kind && lower.value < decision.value &&
               name_of(*lower.block) != 0;
      });
    }
    sum += Hasher::of(
        Hasher::of(decision.kind, name, other, value, decision.modulus, decision.offset));
  }
  return sum;
}

Word hash_of_lives(const Placement& placement, const Heap& heap, const BlockNames& name_of) {
  std::vector<const Block*> named;
  for (const Block& block : heap.blocks()) {
    if (block.start != 0 && block.storage != Storage::global && name_of(block) != 0)
      named.push_back(&block);
  }
  Word sum = 0;
  for (const Block* dead : named) {
    if (dead->successor == nullptr) continue;
    sum += Hasher::term(name_of(*dead), dead->size, dead->storage, dead->log_alignment);
    for (const Block* later : named) {
      if (later > dead && placement.have_separate_lives(*dead, *later))
        sum += Hasher::term(name_of(*dead), name_of(*later));
    }
  }
  return sum;
}

} // namespace ctlpool::engine::cached
