// The printing and comparing that more than one framework leaves to its library.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/host.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace ctlpool_tests {

template <class... Values> std::string formatted(const char* format, Values... values) {
  std::string text(64, '\0');
  std::snprintf(&text[0], text.size(), format, values...);
  return text.c_str();
}

inline std::string text_of_number(long long number) { return formatted("%lld", number); }
inline std::string text_of_number(unsigned long long number) { return formatted("%llu", number); }
inline std::string text_of_number(double number) { return formatted("%.15g", number); }

inline std::string quoted(const std::string& text) { return '"' + text + '"'; }

inline std::string hex_of_byte(const void* bytes, std::size_t index) {
  return formatted("%02X", ctlpool_byte_to_print(static_cast<const unsigned char*>(bytes) + index));
}

inline std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  return text;
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// The caller frees it.
inline char* demangle(const char* symbol) {
  constexpr std::size_t most_letters = 1024;
  char* const name = static_cast<char*>(std::malloc(most_letters));
  ctlpool_demangle(symbol, name, most_letters);
  return name;
}

} // namespace ctlpool_tests
