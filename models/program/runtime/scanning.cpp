// sscanf. The library's own takes one conversion at a time, so that each write is the program's.

#include <array>
#include <cstdarg>
#include <cstdio>

#include "program/runtime/text.hpp"

using namespace ctlpool::runtime;

extern "C" int real___isoc99_sscanf(const char* text, const char* format, ...) noexcept;

namespace {

/// A conversion, with the text that has to match before it.
struct Directive {
  const char* end = nullptr;
  const char* percent = nullptr; // null if only text is left
  char letter = 0;
  bool assigns = false;
  std::size_t size = sizeof(int); // of a number

  explicit Directive(const char* format) {
    for (end = format; *end != 0 && (*end != '%' || end[1] == '%'); ++end) end += *end == '%';
    if (*end == 0) return;
    percent = end++;
    assigns = *end != '*';
    end += !assigns;
    while (*end >= '0' && *end <= '9') ++end;
    const char* const modifiers = end;
    while (is_one_of(*end, "hlLjzt")) ++end;
    letter = *end++;
    if (!is_one_of(letter, "diouxXnaefgAEFGsc[") || (is_text() && modifiers != end - 1))
      ctlpool_unmodelled("a conversion of sscanf that the checker cannot model");
    if (is_one_of(letter, "aefgAEFG"))
      size = *modifiers == 'L'   ? sizeof(long double)
             : *modifiers == 'l' ? sizeof(double)
                                 : sizeof(float);
    else if (*modifiers == 'h') size = modifiers[1] == 'h' ? sizeof(char) : sizeof(short);
    else if (modifiers != end - 1) size = sizeof(long);
    if (letter == '[') pass_over_the_set();
  }

  [[nodiscard]] bool is_text() const { return is_one_of(letter, "sc["); }

private:
  static bool is_one_of(char letter, const char* letters) {
    while (*letters != 0 && *letters != letter) ++letters;
    return *letters != 0;
  }

  void pass_over_the_set() {
    end += *end == '^';
    end += *end == ']';
    while (*end != 0 && *end != ']') ++end;
    end += *end == ']';
  }
};

/// A format for the library, which also asks where the conversion starts and ends.
class Piece {
public:
  Piece(const char* format, const Directive& directive) {
    add(format, directive.percent != nullptr ? directive.percent : directive.end);
    if (directive.letter == 's') add(" ");
    add("%n");
    if (directive.percent != nullptr && directive.letter != 'n') {
      add(directive.is_text() && directive.assigns ? "%*" : "%");
      add(directive.percent + 1, directive.end);
    }
    add("%n");
  }

  [[nodiscard]] const char* text() const { return letters_.data(); }

private:
  void add(const char* text) { add(text, text + read_string(text) - 1); }
  void add(const char* first, const char* last) {
    for (; first != last; ++first) {
      if (length_ + 1 == letters_.size())
        ctlpool_unmodelled("a part of a format of sscanf that is longer than 250 characters");
      letters_[length_++] = *first;
    }
  }

  std::array<char, 256> letters_{};
  std::size_t length_ = 0;
};

} // namespace

extern "C" int model___isoc99_vsscanf(const char* text, const char* format, std::va_list targets) {
  const char* const first = examined(text);
  int assigned = 0;
  bool has_converted = false;
  while (*format != 0) {
    const Directive directive(format);
    const Piece piece(format, directive);
    format = directive.end;
    int start = -1;
    int end = -1;
    long double number = 0;
    const bool gives_a_number =
        directive.assigns && !directive.is_text() && directive.letter != 'n';
    const int result = gives_a_number
                           ? real___isoc99_sscanf(text, piece.text(), &start, &number, &end)
                           : real___isoc99_sscanf(text, piece.text(), &start, &end);
    if (end < 0) return result == EOF && !has_converted ? EOF : assigned;
    text += end;
    has_converted |= directive.assigns && directive.letter != 'n';
    if (!directive.assigns) continue;
    char* const target = va_arg(targets, char*);
    const long offset = text - first;
    if (directive.letter == 'n') {
      __builtin_memcpy(target, &offset, directive.size);
      continue;
    }
    if (gives_a_number) __builtin_memcpy(target, &number, directive.size);
    else __builtin_memcpy(target, text - (end - start), end - start);
    if (directive.is_text() && directive.letter != 'c') target[end - start] = 0;
    ++assigned;
  }
  return assigned;
}

extern "C" int model___isoc99_sscanf(const char* text, const char* format, ...) {
  std::va_list targets;
  va_start(targets, format);
  const int assigned = model___isoc99_vsscanf(text, format, targets);
  va_end(targets);
  return assigned;
}
