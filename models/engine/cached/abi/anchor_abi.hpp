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

/// It is no access. An uninitialised word, as a destructor leaves it, is no anchor.
bool ctlpool_is_anchor(const void* word) noexcept;
/// It is no access and no step, since threads that do this at once all write the same.
void ctlpool_make_anchor(const void* word) noexcept;
/// Emitted by the pass where a new object takes these bytes. Each anchor in them becomes rubbish.
void ctlpool_erase_anchors(const void* start, std::size_t size) noexcept;
}
