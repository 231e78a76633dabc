#include "engine/cached/time/box_bytes.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::size_t half_size = sizeof(std::uint32_t);

} // namespace

std::uint32_t BoxBytes::bits_at(Address start, Address neighbour) const {
  const Block* const block = heap_.find(neighbour);
  std::uint32_t bits = 0;
  if (block != nullptr ? block->holds(start, half_size) : in_stacks(neighbour))
    std::memcpy(&bits, at(start), half_size);
  return bits;
}

std::uint32_t BoxBytes::box_across(Address edge, Address neighbour) const {
  for (Address start = edge - half_size + 1; start < edge; ++start) {
    const std::uint32_t bits = bits_at(start, neighbour);
    // An upper half on its own is what remains of a box that is being overwritten.
    const std::uint32_t low = bits == wide_box_top ? bits_at(start - half_size, neighbour) : bits;
    if (calculator_.is_box(low, NumberFormat::int32)) return bits;
  }
  return 0;
}

void BoxBytes::stop_at_a_cut() {
  execution_.reach_limit("a use of single bytes of a time; copy it whole, as memcpy does");
}

void BoxBytes::note_read(Address start, std::size_t size) {
  if (size > 0 && (box_across(start, start) != 0 || box_across(start + size, start) != 0))
    stop_at_a_cut();
}

// A wide box may be overwritten from its start on, since what remains of it is still a box.
void BoxBytes::before_write(Address start, std::size_t size) {
  if (size > 0 &&
      (box_across(start, start) != 0 || has_narrow_tag(box_across(start + size, start))))
    stop_at_a_cut();
}

void BoxBytes::after_write(Address start, std::size_t size) {
  if (size == 0) return;
  for (const Address edge : {start, start + size}) {
    for (Address first = edge - half_size + 1; first < edge; ++first)
      calculator_.note_plain(bits_at(first, start));
  }
}

} // namespace ctlpool::engine::cached
