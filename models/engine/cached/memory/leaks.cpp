#include "engine/cached/memory/leaks.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

const Block* find_leak(const Heap& heap, std::span<const Block> roots, Threads& threads,
                       std::size_t stride) {
  if (heap.owned_count() == 0) return nullptr;
  const HostScope host;
  std::vector<bool> is_reached(heap.blocks().size());
  const auto mark_of = [&](const Block& block) {
    return is_reached[static_cast<std::size_t>(heap.id_of(block))];
  };
  std::vector<const Block*> to_scan;
  const auto reach = [&](Word value) {
    const Block* const block = heap.find(without_tag(value));
    if (block == nullptr || block->live == 0 || mark_of(*block)) return;
    mark_of(*block) = true;
    to_scan.push_back(block);
  };
  for (const Block& root : roots) reach(root.start);
  for (const Block& block : heap.blocks()) {
    if (block.storage == Storage::local) reach(block.start);
  }
  threads.for_each_word(reach);
  while (!to_scan.empty()) {
    const Block& block = *to_scan.back();
    to_scan.pop_back();
    for (std::size_t offset = 0; offset < block.size; offset += stride) {
      Word value = 0;
      std::memcpy(&value, at(block.start + offset), word_size);
      reach(value);
    }
  }
  const bool are_joins_waived =
      std::ranges::any_of(heap.blocks().subspan(roots.size()), [](const Block& block) {
        return block.size == 0 && block.storage == Storage::global;
      });
  for (const Block& block : heap.blocks()) {
    if (are_joins_waived && block.size == 0 && block.storage == Storage::unknown) continue;
    if (block.live != 0 && block.kind != BlockKind::collectable && !mark_of(block)) return &block;
  }
  return nullptr;
}

} // namespace ctlpool::engine::cached
