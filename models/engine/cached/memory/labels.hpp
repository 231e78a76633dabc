#pragma once

#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <string_view>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// The printed digits of an address or a thread's id. The model's addresses are so rare as numbers
/// that the digits alone tell one.
struct Label {
  Address start;
  Address end;
  Word value;
};

/// The label that includes this character of the text, if any.
template <class IsAnAddress>
std::optional<Label> find_label(std::string_view text, std::size_t index,
                                IsAnAddress is_an_address) {
  struct Notation {
    int base;
    unsigned digits;
  };
  constexpr auto notations = std::to_array<Notation>({{16, 12}, {10, 14}, {10, 15}, {8, 16}});
  constexpr unsigned longest = 16;
  const auto is_a_digit = [&](std::size_t place) {
    return place < text.size() && std::isxdigit(static_cast<unsigned char>(text[place])) != 0;
  };
  if (!is_a_digit(index)) return std::nullopt;
  std::size_t first = index;
  std::size_t end = index + 1;
  while (index - first < longest && is_a_digit(first - 1)) --first;
  while (end - index < longest && is_a_digit(end)) ++end;
  for (const auto [base, digits] : notations) {
    for (std::size_t start = first; start <= index && start + digits <= end; ++start) {
      const std::string_view number = text.substr(start, digits);
      Word value = 0;
      if (start + digits > index &&
          std::from_chars(number.begin(), number.end(), value, base).ptr == number.end() &&
          is_an_address(value))
        return Label{address_of(number.begin()), address_of(number.end()), value};
    }
  }
  return std::nullopt;
}

} // namespace ctlpool::engine::cached
