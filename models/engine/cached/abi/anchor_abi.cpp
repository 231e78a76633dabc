#include "engine/cached/abi/anchor_abi.hpp"

#include <utility>

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
namespace {

/// No thread stops between the note and its use, so it is no part of the state.
const char* place_of_init = "";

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
  Machine& machine = Machine::active();
  const char* const place = std::exchange(place_of_init, "");
  const Block* const block = machine.memory.heap.find(address_of(word));
  if (block == nullptr || !is_anchor(address_of(word)) ||
      !machine.memory.shadows.is_defined(address_of(word), word_size))
    return false;
  if (!block->is_raw || is_of_a_locked_mutex(*block, address_of(word))) return true;
  machine.assumptions.note_gap(
      {"a second init of a POSIX object in an array of bytes, which may or "
       "may not be a new use of the storage; destroy the object first, or "
       "clear its bytes",
       place});
  return false;
}
void ctlpool_note_place_of_init(const char* place) noexcept { place_of_init = place; }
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
