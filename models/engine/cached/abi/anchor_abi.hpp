#pragma once

#include <cstddef>
#include <cstdint>

// An anchor is a word that holds its own address, with a tag. A POSIX object has one while it
// lives, which tells it from its copies and from memory that is free to be initialised.
namespace ctlpool::engine::cached {

inline constexpr unsigned anchor_tag_shift = 48;
inline constexpr std::uint64_t anchor_tag = 0xa11c;

constexpr std::uint64_t anchor_at(std::uint64_t address) {
  return address + (anchor_tag << anchor_tag_shift);
}

} // namespace ctlpool::engine::cached

extern "C" {

/// Whether the object is sure to live still. It is not if a destructor has left the word
/// uninitialised. In raw storage nothing shows its end, so there the verdict is `incomplete`,
/// unless it is a locked mutex. This is no access.
bool ctlpool_is_live_anchor(const void* word) noexcept;
/// Emitted by the pass before an init, for that verdict.
void ctlpool_note_place_of_init(const char* place) noexcept;
/// It is no access and no step, since threads that do this at once all write the same.
void ctlpool_make_anchor(const void* word) noexcept;
/// Emitted by the pass where a new object takes these bytes. Each anchor in them becomes rubbish.
void ctlpool_erase_anchors(const void* start, std::size_t size) noexcept;
/// Emitted by the pass for a variable that is declared as bytes.
void ctlpool_note_raw_storage(const void* variable) noexcept;
}
