#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace ctlpool::support {

/// A %s of a printf format. Arguments count from the one after the format.
struct PrintedString {
  std::size_t argument = 0;
  std::size_t precision = SIZE_MAX;
  std::optional<std::size_t> precision_argument; // an int, which then replaces it
  bool is_wide = false;
};

/// A string with a precision need not end.
inline std::size_t bytes_printed_from(const char* text, std::size_t precision) {
  return std::min(strnlen(text, precision) + 1, precision);
}

/// Finds each %s with its precision, which parse_printf_format does not tell. It never allocates.
class PrintedStrings {
public:
  explicit PrintedStrings(std::string_view format) : rest_(format) {}

  std::optional<PrintedString> next() {
    for (skip_to(rest_.find('%')); accept('%'); skip_to(rest_.find('%'))) {
      if (const std::optional<PrintedString> string = accept_conversion()) return string;
    }
    return std::nullopt;
  }

private:
  std::optional<PrintedString> accept_conversion() {
    PrintedString string;
    const std::optional<std::size_t> position = accept_position();
    skip_to(rest_.find_first_not_of("-+ #'I0123456789"));
    if (accept('*')) take(accept_position());
    if (accept('.')) {
      if (accept('*')) string.precision_argument = take(accept_position());
      else string.precision = accept_number();
    }
    string.is_wide = rest_.starts_with("ls") || rest_.starts_with('S');
    skip_to(rest_.find_first_not_of("hlLqjzZt"));
    if (accept('%') || accept('m')) return std::nullopt;
    string.argument = take(position);
    return accept('s') || accept('S') ? std::optional(string) : std::nullopt;
  }

  /// As in %2$s.
  std::optional<std::size_t> accept_position() {
    const std::string_view before = rest_;
    const std::size_t number = accept_number();
    if (accept('$')) return number - 1;
    rest_ = before;
    return std::nullopt;
  }

  std::size_t accept_number() {
    std::size_t number = 0;
    rest_ = {std::from_chars(rest_.begin(), rest_.end(), number).ptr, rest_.end()};
    return number;
  }

  bool accept(char letter) {
    const bool is_next = rest_.starts_with(letter);
    if (is_next) skip_to(1);
    return is_next;
  }

  void skip_to(std::size_t index) { rest_.remove_prefix(std::min(index, rest_.size())); }

  std::size_t take(std::optional<std::size_t> position) { return position ? *position : taken_++; }

  std::string_view rest_;
  std::size_t taken_ = 0;
};

} // namespace ctlpool::support
