// doctest's own kind of string, and its printing of values.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <cstring>
#include <sstream>

namespace doctest {

// Only the empty string is in `buf`. Any other is in `data`, and the last byte of `buf` says so.
inline String::String() noexcept : buf{} {}
inline String::String(const char* text) : String(text, std::strlen(text)) {}
inline String::String(const String& other) : String(other.c_str(), other.size()) {}
inline String::String(String&& other) noexcept : String(other) {}

[[gnu::noinline]] inline String::String(const char* text, size_type length) : buf{} {
  if (length == 0) return;
  buf[last] = static_cast<char>(128);
  data.size = length;
  data.ptr = static_cast<char*>(std::calloc(length + 1, 1));
  std::memcpy(data.ptr, text, length);
}

[[gnu::noinline]] inline String::~String() {
  if (!isOnStack()) std::free(data.ptr);
}

inline String& String::operator=(const String& other) { return *this = String(other); }
inline String& String::operator=(String&& other) noexcept {
  if (this == &other) return *this;
  if (!isOnStack()) std::free(data.ptr);
  std::memcpy(buf, other.buf, len);
  std::memset(other.buf, 0, len);
  return *this;
}

inline String::size_type String::size() const { return isOnStack() ? 0 : data.size; }
inline char String::operator[](size_type index) const { return c_str()[index]; }
inline char& String::operator[](size_type index) { return c_str()[index]; }

inline String::size_type String::find(char letter, size_type start) const {
  return static_cast<size_type>(std::string(c_str()).find(letter, start));
}
inline String String::substr(size_type start, size_type count) const& {
  return std::string(c_str()).substr(start, count).c_str();
}
inline String String::substr(size_type start, size_type count) && { return substr(start, count); }

[[gnu::noinline]] inline String operator+(const String& left, const String& right) {
  return (std::string(left.c_str()) + right.c_str()).c_str();
}
inline String& String::operator+=(const String& other) { return *this = *this + other; }
inline std::ostream& operator<<(std::ostream& out, const String& text) {
  return out << text.c_str();
}

#define CTLPOOL_COMPARE(op)                                                                        \
  inline bool operator op(const String& left, const String& right) {                               \
    return std::strcmp(left.c_str(), right.c_str()) op 0;                                          \
  }
CTLPOOL_COMPARE(==)
CTLPOOL_COMPARE(!=)
CTLPOOL_COMPARE(<)
CTLPOOL_COMPARE(>)
CTLPOOL_COMPARE(<=)
CTLPOOL_COMPARE(>=)
#undef CTLPOOL_COMPARE

inline String toString(String text) { return text; }
inline String toString(std::nullptr_t) { return "nullptr"; }
inline String toString(bool value) { return value ? "true" : "false"; }

#define CTLPOOL_PRINT(Type, Widest)                                                                \
  inline String toString(Type number) {                                                            \
    return ctlpool_tests::text_of_number(static_cast<Widest>(number)).c_str();                     \
  }
CTLPOOL_PRINT(float, double)
CTLPOOL_PRINT(double, double)
CTLPOOL_PRINT(long double, double)
CTLPOOL_PRINT(char, long long)
CTLPOOL_PRINT(signed char, long long)
CTLPOOL_PRINT(short, long long)
CTLPOOL_PRINT(int, long long)
CTLPOOL_PRINT(long, long long)
CTLPOOL_PRINT(long long, long long)
CTLPOOL_PRINT(unsigned char, long long)
CTLPOOL_PRINT(unsigned short, long long)
CTLPOOL_PRINT(unsigned, long long)
CTLPOOL_PRINT(unsigned long, unsigned long long)
CTLPOOL_PRINT(unsigned long long, unsigned long long)
#undef CTLPOOL_PRINT

namespace detail {

/// The printing of one value may print another.
struct OpenStream {
  std::ostringstream text;
  OpenStream* outer;
};
inline thread_local OpenStream* open_stream = nullptr;

[[gnu::noinline]] inline std::ostream* tlssPush() {
  OpenStream* const stream = new OpenStream;
  stream->outer = open_stream;
  open_stream = stream;
  return &stream->text;
}

[[gnu::noinline]] inline String tlssPop() {
  OpenStream* const stream = open_stream;
  open_stream = stream->outer;
  String text = stream->text.str().c_str();
  delete stream;
  return text;
}

inline void filldata<const void*>::fill(std::ostream* out, const void* pointer) {
  if (pointer == nullptr) *out << "nullptr";
  else *out << pointer;
}

} // namespace detail
} // namespace doctest
