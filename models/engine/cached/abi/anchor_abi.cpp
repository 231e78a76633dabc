#include "engine/cached/abi/anchor_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
namespace {

bool is_anchor(Address word) {
  return in_model(word) && read_bytes(word, word_size) == anchor_at(word);
}

/// The word before a mutex's anchor names its holder, by an address that no program can have.
bool is_of_a_locked_mutex(const Block& block, Address anchor) {
  return block.holds(anchor - word_size, word_size) &&
         Mutexes::holder_of(anchor - word_size).has_value();
}

void write_unreported(Address word, Word value) {
  Accesses& accesses = Machine::active().memory.accesses;
  accesses.before_write(accesses.require_alive(word, word_size), word, word_size);
  write_bytes(word, word_size, value);
}

} // namespace

extern "C" {

bool ctlpool_is_live_anchor(const void* word) noexcept {
  const Memory& memory = Machine::active().memory;
  const Block* const block = memory.heap.find(address_of(word));
  return block != nullptr && is_anchor(address_of(word)) &&
         (!block->is_raw || is_of_a_locked_mutex(*block, address_of(word))) &&
         memory.shadows.is_defined(address_of(word), word_size);
}
void ctlpool_note_raw_storage(const void* variable) noexcept {
  if (Block* const block = Machine::active().memory.heap.find(address_of(variable)))
    block->is_raw = true;
}
void ctlpool_make_anchor(const void* word) noexcept {
  write_unreported(address_of(word), anchor_at(address_of(word)));
}
void ctlpool_erase_anchors(const void* start, std::size_t size) noexcept {
  const Address end = address_of(start) + size;
  for (Address word = address_of(start); word + word_size <= end; word += word_size) {
    if (is_anchor(word)) write_unreported(word, ~Word{0});
  }
}
}
} // namespace ctlpool::engine::cached
