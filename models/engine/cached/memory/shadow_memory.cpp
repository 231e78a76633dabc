#include "engine/cached/memory/shadow_memory.hpp"

#include <algorithm>

#include "engine/cached/base/shadows.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

extern "C" {
ShadowSlots ctlpool_shadow_slots{};
}

ShadowMemory::ShadowMemory(Heap& heap, UndoLog& undo) : heap_(heap), undo_(undo) {
  static const support::Region shadows(Heap::reserved_size() + word_size);
  shadows_ = shadows.as<std::uint8_t>();
}

void ShadowMemory::start_undefined(Block& block) {
  block.has_shadow = true;
  std::memset(shadow_of(word_of(block.start + block.size)), 0, word_size);
  std::memset(shadow_of(block.start), 0xff, block.size);
}

std::uint8_t* ShadowMemory::edit(Address address, std::size_t size) {
  Block* const block = block_of(address, size);
  if (block == nullptr) return nullptr;
  // Backtracking leaves the flag, and takes the shadow back to these zeros.
  if (!std::exchange(block->has_shadow, true))
    std::memset(shadow_of(block->start), 0, block->word_count() * word_size);
  heap_.touch(*block, address, size);
  if (!heap_.is_new(*block)) undo_.save_around(address_of(shadow_of(address)), size);
  return shadow_of(address);
}

void ShadowMemory::overwrite(Address address, std::size_t size, Word bits) {
  if (std::uint8_t* const shadow = edit(address, size)) std::memcpy(shadow, &bits, size);
}

bool ShadowMemory::is_defined(Address address, std::size_t size) const {
  const Block* const block = block_of(address, size);
  if (block == nullptr || !block->has_shadow) return true;
  for (std::size_t done = 0; done < size; done += word_size) {
    if (load(block, address + done, std::min(size - done, word_size)) != 0) return false;
  }
  return true;
}

void ShadowMemory::fill(Address address, std::size_t size, std::uint8_t bits) {
  if (bits == 0 && is_defined(address, size)) return;
  if (std::uint8_t* const shadow = edit(address, size)) std::memset(shadow, bits, size);
}

void ShadowMemory::copy(Address to, Address from, std::size_t size) {
  if (is_defined(from, size)) fill(to, size, 0);
  else if (std::uint8_t* const shadow = edit(to, size)) std::memmove(shadow, shadow_of(from), size);
}

} // namespace ctlpool::engine::cached
