#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/engine.hpp"

// The model's memory: a heap, then a stack for each thread, then numbers that serve as names. It
// sits at a fixed and unlikely address, so that a word is known for a pointer by its value alone.
namespace ctlpool::engine::cached {

using Word = std::uint64_t;
using Address = std::uintptr_t;

inline constexpr std::size_t word_size = sizeof(Word);
inline constexpr Address heap_base = 0x5a5a'a5a0'0000;
inline constexpr std::size_t heap_size = std::size_t{1} << 30U;
inline constexpr Address stacks_base = heap_base + heap_size;
inline constexpr std::size_t stack_size = std::size_t{8} << 20U; // as is usual on Linux
inline constexpr std::size_t stack_guard_size = std::size_t{64} << 10U;
inline constexpr Address names_base = stacks_base + max_threads * stack_size;
inline constexpr std::size_t most_blocks = std::size_t{8} << 20U; // on one schedule
inline constexpr std::size_t model_size = names_base + most_blocks - heap_base;

constexpr bool in_model(Word value) { return value - heap_base < model_size; }
constexpr bool in_heap(Word value) { return value - heap_base < heap_size; }
constexpr bool in_stacks(Word value) { return value - stacks_base < names_base - stacks_base; }
constexpr bool is_name(Word value) { return value - names_base < most_blocks; }
/// A program may keep a tag in the top 16 bits of a pointer, which no address uses.
constexpr Address without_tag(Word value) { return value & ((Word{1} << 48U) - 1); }
constexpr Word tag_of(Word value) { return value - without_tag(value); }
constexpr int stack_owner(Address address) {
  return static_cast<int>((address - stacks_base) / stack_size);
}
constexpr Address stack_bottom(int thread) {
  return stacks_base + static_cast<std::size_t>(thread) * stack_size;
}
constexpr bool in_stack_of(int thread, Word value) {
  return value - stack_bottom(thread) < stack_size;
}
/// The tops are staggered so that the stacks do not compete for the same cache sets.
constexpr Address stack_top(int thread) {
  return stack_bottom(thread) + stack_size - 64 - static_cast<std::size_t>(thread) * 1344;
}

/// Where a block goes when the heap is in use up to the offset `top`, and the next top.
struct Spot {
  std::size_t offset;
  std::size_t end;
};
inline constexpr std::size_t granule = 16;
constexpr Spot place_block(std::size_t top, std::size_t size, std::size_t alignment,
                           std::size_t gap) {
  const std::size_t step = alignment > granule ? alignment : granule;
  const std::size_t offset = (top + gap + step - 1) & ~(step - 1);
  return {offset, offset + (size / granule + 1) * granule + gap}; // room for a past-the-end pointer
}

/// The addresses on each side of a program's object that belong to it. There is room for one more
/// element, so a pointer may step off either end and come back.
inline constexpr std::size_t least_gap = 64;
inline constexpr std::size_t widest_gap = std::size_t{64} << 10U;
constexpr std::size_t gap_around(std::size_t size, std::size_t least) {
  return (std::clamp(size, least, widest_gap) + granule - 1) & ~(granule - 1);
}

/// Usage is learned for this many words of a block. In a longer one they stand for the rest.
inline constexpr std::uint32_t widest_class = 64;
/// Each declaration of a local variable has a class of its own, and the pass numbers their words.
constexpr std::uint32_t site_width(std::size_t size) {
  return static_cast<std::uint32_t>(std::min<std::size_t>(size / word_size + 1, widest_class));
}

template <class T = Word> T* at(Address address) {
  return reinterpret_cast<T*>(address); // NOLINT(performance-no-int-to-ptr)
}
inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

constexpr Address word_of(Address address) { return address & ~(word_size - 1); }

/// Reads 1, 2, 4 or 8 bytes.
inline Word read_bytes(Address address, std::size_t size) {
  switch (size) {
  case 1: return *at<std::uint8_t>(address);
  case 2: return *at<std::uint16_t>(address);
  case 4: return *at<std::uint32_t>(address);
  default: return *at<std::uint64_t>(address);
  }
}

inline void write_bytes(Address address, std::size_t size, Word value) {
  switch (size) {
  case 1: *at<std::uint8_t>(address) = static_cast<std::uint8_t>(value); break;
  case 2: *at<std::uint16_t>(address) = static_cast<std::uint16_t>(value); break;
  case 4: *at<std::uint32_t>(address) = static_cast<std::uint32_t>(value); break;
  default: *at<std::uint64_t>(address) = value;
  }
}

/// The bytes of the word at `word` that lie in [first, end), as 0xff each.
constexpr Word byte_mask(Address word, Address first, Address end) {
  Word mask = ~Word{0};
  if (first > word) mask <<= 8 * (first - word);
  if (end < word + word_size) mask &= ~Word{0} >> (8 * (word + word_size - end));
  return mask;
}

} // namespace ctlpool::engine::cached
