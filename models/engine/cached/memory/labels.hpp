#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "engine/cached/memory/heap.hpp"

namespace ctlpool::engine::cached {

/// The printed digits of an address or a thread's id. The model's addresses are so rare as numbers
/// that the digits alone tell one.
struct Label {
  Address start;
  Address end;
  Word value;
};

/// The label that includes this byte, if any.
template <class IsAnAddress>
std::optional<Label> find_label(const Heap& heap, Address byte, IsAnAddress is_an_address) {
  struct Notation {
    int base;
    unsigned digits;
  };
  constexpr auto notations = std::to_array<Notation>({{16, 12}, {10, 14}, {10, 15}, {8, 16}});
  constexpr unsigned longest = 16;
  const Block* const block = heap.find(byte);
  const auto is_a_digit = [&](Address place) {
    return block->holds(place, 1) && std::isxdigit(*at<unsigned char>(place)) != 0;
  };
  if (block == nullptr || !is_a_digit(byte)) return std::nullopt;
  Address first = byte;
  Address end = byte + 1;
  while (byte - first < longest && is_a_digit(first - 1)) --first;
  while (end - byte < longest && is_a_digit(end)) ++end;
  for (const auto [base, digits] : notations) {
    for (Address start = std::max(first, byte + 1 - digits); start <= byte && start + digits <= end;
         ++start) {
      Word value = 0;
      const char* const stop = at<char>(start + digits);
      if (std::from_chars(at<char>(start), stop, value, base).ptr == stop && is_an_address(value))
        return Label{start, start + digits, value};
    }
  }
  return std::nullopt;
}

} // namespace ctlpool::engine::cached
