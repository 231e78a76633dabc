// Catch2's strings and streams, and its printing of values.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/text.h>

#include <cstring>
#include <sstream>

namespace Catch {

inline NonCopyable::NonCopyable() = default;
inline NonCopyable::~NonCopyable() = default;

inline StringRef::StringRef(const char* text) noexcept : StringRef(text, std::strlen(text)) {}
inline const char* StringRef::data() const noexcept { return m_start; }
inline std::ostream& operator<<(std::ostream& out, const StringRef& text) {
  return out << std::string(text);
}
inline std::ostream& operator<<(std::ostream& out, const SourceLineInfo& place) {
  return out << place.file << ':' << place.line;
}
inline std::string StreamEndStop::operator+() const { return {}; }

[[gnu::noinline]] inline ReusableStringStream::ReusableStringStream()
    : m_index(0), m_oss(new std::ostringstream) {}
[[gnu::noinline]] inline ReusableStringStream::~ReusableStringStream() {
  delete static_cast<std::ostringstream*>(m_oss);
}
[[gnu::noinline]] inline std::string ReusableStringStream::str() const {
  return static_cast<std::ostringstream*>(m_oss)->str();
}

namespace Detail {

[[clang::no_destroy]] inline const std::string unprintableString = "{?}";

inline std::string rawMemoryToString(const void* object, std::size_t size) {
  std::string text = "0x";
  while (size > 0) text += ctlpool_tests::hex_of_byte(object, --size);
  return text;
}

} // namespace Detail

#define CTLPOOL_PRINT(Type, Parameter, text)                                                       \
  inline std::string StringMaker<Type>::convert(Parameter value) { return text; }
#define CTLPOOL_PRINT_NUMBER(Type, Widest)                                                         \
  CTLPOOL_PRINT(Type, Type, ctlpool_tests::text_of_number(static_cast<Widest>(value)))
CTLPOOL_PRINT(std::string, const std::string&, ctlpool_tests::quoted(value))
CTLPOOL_PRINT(const char*, const char*, value ? ctlpool_tests::quoted(value) : "{null string}")
CTLPOOL_PRINT(char*, char*, StringMaker<const char*>::convert(value))
CTLPOOL_PRINT(bool, bool, value ? "true" : "false")
CTLPOOL_PRINT(std::nullptr_t, std::nullptr_t, "nullptr")
CTLPOOL_PRINT(Detail::Approx, const Detail::Approx&, value.toString())
#ifdef CATCH_CONFIG_CPP17_STRING_VIEW
CTLPOOL_PRINT(std::string_view, std::string_view, ctlpool_tests::quoted(std::string(value)))
#endif
#ifdef CATCH_CONFIG_CPP17_BYTE
CTLPOOL_PRINT_NUMBER(std::byte, long long)
#endif
CTLPOOL_PRINT_NUMBER(char, long long)
CTLPOOL_PRINT_NUMBER(signed char, long long)
CTLPOOL_PRINT_NUMBER(unsigned char, long long)
CTLPOOL_PRINT_NUMBER(int, long long)
CTLPOOL_PRINT_NUMBER(long, long long)
CTLPOOL_PRINT_NUMBER(long long, long long)
CTLPOOL_PRINT_NUMBER(unsigned, long long)
CTLPOOL_PRINT_NUMBER(unsigned long, unsigned long long)
CTLPOOL_PRINT_NUMBER(unsigned long long, unsigned long long)
CTLPOOL_PRINT_NUMBER(float, double)
CTLPOOL_PRINT_NUMBER(double, double)
#undef CTLPOOL_PRINT_NUMBER
#undef CTLPOOL_PRINT

inline void formatReconstructedExpression(std::ostream& out, const std::string& left, StringRef op,
                                          const std::string& right) {
  out << left << " " << op << " " << right;
}

} // namespace Catch
