#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/address_use.hpp"

// What the pass emits where a number may be an address: see memory/addresses.hpp.
extern "C" {

/// What to compare with `right` in place of `left`.
std::uint64_t ctlpool_address_to_compare(std::uint64_t left, std::uint64_t right,
                                         std::uint32_t asks_for_order) noexcept;
/// Returns `result`, unless that depends on where a block lies. `use` is an AddressUse.
std::uint64_t ctlpool_address_result(std::uint32_t use, std::uint64_t left, std::uint64_t right,
                                     std::uint64_t result, const char* place) noexcept;
/// Where the program's code and constants are loaded.
void ctlpool_note_image(const void* start, const void* end) noexcept;
/// These follow a store and a copy that may not be aligned.
void ctlpool_address_stored(std::uint64_t value, const void* to) noexcept;
void ctlpool_addresses_copied(const void* from, const void* to, std::size_t size) noexcept;
/// For the runtime: the new block's address stands for a number of which no bit is known.
void ctlpool_make_opaque(const void* block) noexcept;
bool ctlpool_is_opaque(std::uint64_t address) noexcept;
/// For the runtime, once it has read the bytes. `place` must be a constant.
void ctlpool_addresses_hashed(const void* bytes, std::size_t size, const char* place) noexcept;
/// The program computes with these characters, which may be the digits of a printed address.
void ctlpool_text_used(const void* text, std::size_t size, const char* place) noexcept;
/// The program gets only the first `kept` characters of this text, which is the checker's.
void ctlpool_text_cut(const char* text, std::size_t kept) noexcept;
/// The address of which this character is a printed digit. Otherwise 0.
std::uint64_t ctlpool_address_at_digit(const void* character) noexcept;
/// The address that the text spells, if that is all that it does. Otherwise 0.
std::uint64_t ctlpool_address_in_text(const void* text, std::size_t size) noexcept;
}
