// GoogleTest's messages, and its printing of values.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/text.h>

/// GoogleTest names a type with this.
extern "C" inline char* __cxa_demangle(const char* symbol, char*, std::size_t*, int* status) {
  if (status != nullptr) *status = 0;
  return ctlpool_tests::demangle(symbol);
}

namespace testing {

inline Message::Message() : ss_(new std::stringstream) { ss_->precision(17); }
inline std::string Message::GetString() const { return internal::StringStreamToString(ss_.get()); }

namespace internal {

inline std::string StringStreamToString(std::stringstream* stream) { return stream->str(); }

inline std::string FormatFileLocation(const char* file, int line) {
  return std::string(file != nullptr ? file : "") + ctlpool_tests::formatted(":%d:", line);
}

inline void PrintBytesInObjectTo(const unsigned char* bytes, size_t count, std::ostream* out) {
  constexpr size_t most_shown = 32;
  *out << count << "-byte object <";
  for (size_t index = 0; index < count && index < most_shown; ++index)
    *out << (index == 0       ? ""
             : index % 2 == 0 ? " "
                              : "-")
         << ctlpool_tests::hex_of_byte(bytes, index);
  *out << (count > most_shown ? " ...>" : ">");
}

inline void PrintTo(signed char letter, std::ostream* out) {
  const bool is_printable = letter >= ' ' && letter <= '~';
  *out << (is_printable ? ctlpool_tests::formatted("'%c' (%d)", letter, letter)
                        : ctlpool_tests::formatted("'\\x%X'", letter & 0xFF));
}
inline void PrintTo(unsigned char letter, std::ostream* out) {
  PrintTo(static_cast<signed char>(letter), out);
}
inline void PrintTo(char32_t letter, std::ostream* out) {
  *out << ctlpool_tests::formatted("U+%04X", static_cast<unsigned>(letter));
}
inline void PrintTo(wchar_t letter, std::ostream* out) {
  PrintTo(static_cast<char32_t>(letter), out);
}

inline void PrintStringTo(const std::string& text, std::ostream* out) {
  *out << ctlpool_tests::quoted(text);
}
inline void PrintTo(const char* text, std::ostream* out) {
  if (text == nullptr) *out << "NULL";
  else PrintStringTo(text, out);
}
inline void UniversalPrintArray(const char* text, size_t size, std::ostream* out) {
  PrintStringTo({text, size > 0 && text[size - 1] == 0 ? size - 1 : size}, out);
}

} // namespace internal
} // namespace testing
