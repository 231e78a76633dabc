// The rarer parts of <string.h> and <stdlib.h>. Most report what the library's own function
// touches, and call that.

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <initializer_list>

#include "program/runtime/text.hpp"

using namespace ctlpool::runtime;
using std::size_t;

extern "C" {

size_t real_strspn(const char* text, const char* letters) noexcept;
size_t real_strcspn(const char* text, const char* letters) noexcept;
int real_strncasecmp(const char* left, const char* right, size_t most) noexcept;
void* real_memrchr(const void* text, int byte, size_t size) noexcept;
void* real_memmem(const void* text, size_t size, const void* part, size_t part_size) noexcept;
double real_frexp(double number, int* exponent) noexcept;
double real_modf(double number, double* whole) noexcept;

void* model_malloc(size_t size);
void* model_memcpy(void* to, const void* from, size_t size);
size_t model_strnlen(const char* text, size_t most);
const char* model_strerror(int error);
int model_vsnprintf(char* buffer, size_t size, const char* format, std::va_list arguments);
int model_snprintf(char* buffer, size_t size, const char* format, ...);

size_t model_strspn(const char* text, const char* letters) {
  return real_strspn(examined(text), examined(letters));
}
size_t model_strcspn(const char* text, const char* letters) {
  return real_strcspn(examined(text), examined(letters));
}
const char* model_strpbrk(const char* text, const char* letters) {
  text += model_strcspn(text, letters);
  return *text != 0 ? text : nullptr;
}
char* model_strsep(char** rest, const char* separators) {
  char* const word = *rest;
  if (word == nullptr) return nullptr;
  char* const end = word + model_strcspn(word, separators);
  *rest = *end != 0 ? end + 1 : nullptr;
  if (*end != 0) *end = 0;
  return word;
}
char* model_strtok_r(char* text, const char* separators, char** rest) {
  if (text != nullptr) *rest = text;
  if (*rest != nullptr) *rest += model_strspn(*rest, separators);
  return *rest == nullptr || **rest == 0 ? nullptr : model_strsep(rest, separators);
}
/// Threads that share it race, as they do in the library.
char* model_strtok(char* text, const char* separators) {
  static char* rest = nullptr;
  return model_strtok_r(text, separators, &rest);
}

int model_strncasecmp(const char* left, const char* right, size_t most) {
  for (const char* const text : {left, right})
    ctlpool_text_used(text, model_strnlen(text, most), "");
  return real_strncasecmp(left, right, most);
}
int model_strcasecmp(const char* left, const char* right) {
  return model_strncasecmp(left, right, SIZE_MAX);
}

const void* model_memrchr(const void* text, int byte, size_t size) {
  ctlpool_read_defined(text, size);
  ctlpool_text_used(text, size, "");
  return real_memrchr(text, byte, size);
}
const void* model_memmem(const void* text, size_t size, const void* part, size_t part_size) {
  ctlpool_read_defined(text, size);
  ctlpool_read_defined(part, part_size);
  ctlpool_text_used(text, size, "");
  return real_memmem(text, size, part, part_size);
}
size_t model_wcslen(const wchar_t* text) {
  size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

char* model_mempcpy(char* to, const void* from, size_t size) {
  model_memcpy(to, from, size);
  return to + size;
}
char* model_stpcpy(char* to, const char* from) {
  return model_mempcpy(to, from, read_string(from)) - 1;
}
char* model_strncat(char* to, const char* from, size_t most) {
  *model_mempcpy(to + read_string(to) - 1, from, model_strnlen(from, most)) = 0;
  return to;
}

/// That of GNU, and then that of POSIX.
const char* model_strerror_r(int error, char* /*buffer*/, size_t /*size*/) {
  return model_strerror(error);
}
int model___xpg_strerror_r(int error, char* buffer, size_t size) {
  return static_cast<size_t>(model_snprintf(buffer, size, "%s", model_strerror(error))) < size
             ? 0
             : ERANGE;
}

int model_vsprintf(char* buffer, const char* format, std::va_list arguments) {
  return model_vsnprintf(buffer, SIZE_MAX, format, arguments);
}
int model_vasprintf(char** text, const char* format, std::va_list arguments) {
  std::va_list again;
  va_copy(again, arguments);
  const int length = model_vsnprintf(nullptr, 0, format, again);
  va_end(again);
  *text = static_cast<char*>(model_malloc(length + 1));
  return model_vsprintf(*text, format, arguments);
}
int model_asprintf(char** text, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = model_vasprintf(text, format, arguments);
  va_end(arguments);
  return length;
}

const void* model_bsearch(const void* key, const char* first, size_t count, size_t size,
                          int (*compare)(const void*, const void*)) {
  while (count > 0) {
    const char* const middle = first + (count / 2 * size);
    const int order = compare(key, middle);
    if (order == 0) return middle;
    if (order > 0) first = middle + size;
    count = order > 0 ? (count - 1) / 2 : count / 2;
  }
  return nullptr;
}

double model_frexp(double number, int* exponent) {
  *exponent = 0; // which tells the checker of the write
  return real_frexp(number, exponent);
}
double model_modf(double number, double* whole) {
  *whole = 0;
  return real_modf(number, whole);
}
}
