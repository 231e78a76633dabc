#include "engine/cached/machine/recursion.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

/// Whether two frames hold the same, but for pointers into the stack that differ by its growth.
bool are_alike(const Frame& deeper, const Frame& higher, std::size_t growth) {
  if (deeper.site != higher.site) return false;
  const auto agree = [growth](Word left, Word right) {
    return left == right || (in_stacks(left) && left + growth == right);
  };
  const CallSite& site = *deeper.site;
  const auto* const left = reinterpret_cast<const Word*>(&deeper + 1);
  const auto* const right = reinterpret_cast<const Word*>(&higher + 1);
  const auto* const sizes = reinterpret_cast<const std::uint32_t*>(&site + 1);
  if (!std::equal(left, left + site.value_count, right, agree)) return false;
  for (std::uint32_t object = 0; object < site.object_count; ++object) {
    for (std::size_t offset = 0; offset < sizes[object]; offset += word_size) {
      std::array<Word, 2> words{};
      const std::size_t size = std::min(word_size, sizes[object] - offset);
      std::memcpy(&words[0], at(left[site.value_count + object] + offset), size);
      std::memcpy(&words[1], at(right[site.value_count + object] + offset), size);
      if (!agree(words[0], words[1])) return false;
    }
  }
  return true;
}

} // namespace

/// The heap, the other threads, and the place that the running one is at.
Word Recursion::hash_surroundings() const {
  Hasher hasher;
  hasher.add(address_of(ctlpool_top_frame->site));
  for (const Block& block : memory_.heap.blocks()) {
    if (block.live == 0) continue;
    hasher.add(block.storage == Storage::local ? 0 : block.start); // each round has new ones
    for (std::uint32_t word = 0; word < block.word_count(); ++word)
      hasher.add(at(block.start)[word]);
  }
  for (const int slot : threads_.alive().without(threads_.current())) {
    threads_[slot].for_each_object([&](Address start, std::size_t size) {
      for (std::size_t offset = 0; offset < size; ++offset)
        hasher.add(*at<std::uint8_t>(start + offset));
    });
  }
  return hasher.value();
}

/// Whether the top of the stack is the same few frames, over and over.
bool Recursion::repeats(const Frame* earlier_top) const {
  constexpr int rounds = 8;
  const Frame* deeper = ctlpool_top_frame;
  if (deeper >= earlier_top || !in_stack_of(threads_.current(), address_of(earlier_top)))
    return false;
  const std::size_t growth = address_of(earlier_top) - address_of(deeper);
  // The innermost frames are those of the operation, which the recursion does not go through.
  const Frame* higher = deeper;
  for (int skipped = 0; skipped < 64; ++skipped, deeper = deeper->caller) {
    while (higher != nullptr && address_of(higher) < address_of(deeper) + growth)
      higher = higher->caller;
    if (higher == nullptr) return false;
    if (address_of(higher) == address_of(deeper) + growth && higher->site == deeper->site) break;
  }
  const Address end = address_of(deeper) + rounds * growth;
  for (; address_of(deeper) < end; deeper = deeper->caller, higher = higher->caller) {
    if (higher == nullptr || !are_alike(*deeper, *higher, growth)) return false;
  }
  return true;
}

void Recursion::check() {
  // Only a new depth counts, since each visit costs a look at the whole heap.
  constexpr Word most_visits = 1024;
  const Word depth = stack_top(threads_.current()) - address_of(ctlpool_top_frame);
  if (ctlpool_top_frame == nullptr || depth <= landmark_.deepest || landmark_.visits == most_visits)
    return;
  const Word surroundings = hash_surroundings();
  if (surroundings == landmark_.surroundings && repeats(landmark_.top_frame))
    execution_.fail(FaultKind::crash, "a thread's stack overflows: it recurses without end");
  undo_.save(landmark_);
  landmark_.deepest = depth;
  // At powers of two it would always stand at the same place in a round of two or four visits.
  if (const Word visits = ++landmark_.visits;
      visits + 1 != std::bit_floor(visits) + std::bit_width(visits))
    return;
  landmark_.surroundings = surroundings;
  landmark_.top_frame = ctlpool_top_frame;
}

} // namespace ctlpool::engine::cached
