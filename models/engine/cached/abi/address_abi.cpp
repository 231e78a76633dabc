#include "engine/cached/abi/address_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
extern "C" {

std::uint64_t ctlpool_address_to_compare(std::uint64_t left, std::uint64_t right,
                                         std::uint32_t asks_for_order) noexcept {
  if (!in_heap(without_tag(left)) && (asks_for_order == 0 || !is_name(left))) return left;
  return Machine::active().memory.addresses.stand_in(left, right, asks_for_order != 0);
}
std::uint64_t ctlpool_address_result(std::uint32_t use, std::uint64_t left, std::uint64_t right,
                                     std::uint64_t result, const char* place) noexcept {
  if (!in_model(without_tag(left)) && !in_model(without_tag(right))) {
    Machine::active().memory.addresses.note_use_of_a_constant(static_cast<AddressUse>(use), left,
                                                              place);
    return result;
  }
  return Machine::active().memory.addresses.compute(static_cast<AddressUse>(use), left, right,
                                                    result, place);
}
void ctlpool_note_image(const void* start, const void* end) noexcept {
  Machine::active().memory.addresses.note_image(address_of(start), address_of(end));
}
void ctlpool_address_stored(std::uint64_t value, const void* to) noexcept {
  Machine::active().memory.addresses.note_store(value, address_of(to));
}
void ctlpool_addresses_copied(const void* from, const void* to, std::size_t size) noexcept {
  Machine::active().memory.addresses.note_copy(address_of(from), address_of(to), size);
}
void ctlpool_make_opaque(const void* block) noexcept {
  Machine::active().memory.heap.find(address_of(block))->log_alignment = 0;
}
bool ctlpool_is_opaque(std::uint64_t address) noexcept {
  const Block* const block = Machine::active().memory.heap.find(address);
  return block != nullptr && block->log_alignment == 0;
}
void ctlpool_addresses_hashed(const void* bytes, std::size_t size, const char* place) noexcept {
  Machine::active().memory.addresses.note_hashing(address_of(bytes), size, place);
}
void ctlpool_text_used(const void* text, std::size_t size, const char* place) noexcept {
  Machine::active().memory.addresses.note_use_of_text(address_of(text), size, place);
}
void ctlpool_text_cut(const char* text, std::size_t kept) noexcept {
  Machine::active().memory.addresses.note_cut(text, kept);
}
std::uint64_t ctlpool_address_at_digit(const void* character) noexcept {
  return Machine::active().memory.addresses.label_at(address_of(character)).value_or(Label{}).value;
}
std::uint64_t ctlpool_address_in_text(const void* text, std::size_t size) noexcept {
  const std::optional<Label> label = Machine::active().memory.addresses.label_at(address_of(text));
  return label && label->start == address_of(text) && label->end - label->start == size
             ? label->value
             : 0;
}
}

} // namespace ctlpool::engine::cached
