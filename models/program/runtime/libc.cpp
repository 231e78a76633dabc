#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "program/runtime/ordering.hpp"
#include "program/runtime/text.hpp"

using namespace ctlpool::runtime;
using std::size_t;

extern "C" {
long real_strtol(const char* text, char** end, int base) noexcept;
unsigned long real_strtoul(const char* text, char** end, int base) noexcept;
double real_strtod(const char* text, char** end) noexcept;
float real_strtof(const char* text, char** end) noexcept;
long double real_strtold(const char* text, char** end) noexcept;
char* real_strerror(int error) noexcept;
int real_memcmp(const void* left, const void* right, size_t size) noexcept;
int real_rand_r(unsigned* state) noexcept;
}

namespace {

constexpr size_t unlimited = SIZE_MAX;

/// The seed, and how many numbers have been drawn since.
std::uint64_t random_state = in_half(Half::high, 1);

// A pointer or a time that is taken apart into bytes cannot be followed, so these keep them whole.
using Word = std::uint64_t;

Word word_at(const void* place) {
  Word word = 0;
  __builtin_memcpy(&word, place, sizeof word);
  return word;
}

template <class Piece> void swap_pieces(char*& left, char*& right, size_t& size) {
  for (; size >= sizeof(Piece);
       left += sizeof(Piece), right += sizeof(Piece), size -= sizeof(Piece)) {
    Piece kept = 0;
    __builtin_memcpy(&kept, left, sizeof kept);
    __builtin_memcpy(left, right, sizeof kept);
    __builtin_memcpy(right, &kept, sizeof kept);
  }
}

void swap_bytes(char* left, char* right, size_t size) {
  swap_pieces<Word>(left, right, size);
  swap_pieces<std::uint32_t>(left, right, size);
  swap_pieces<char>(left, right, size);
}

/// The answer may depend on an address, if `character` is one of its printed digits.
void compare_with(const void* character, int other) {
  const int lower = other | ('a' - 'A');
  if ((other >= '0' && other <= '9') || (lower >= 'a' && lower <= 'f'))
    ctlpool_text_used(character, 1, "");
}

bool is_character(const char* character, int wanted) {
  compare_with(character, static_cast<char>(wanted));
  return *character == static_cast<char>(wanted);
}

/// For the first two characters of two texts that differ. Printed addresses compare as addresses
/// do, in every order. If the two might be the same address, the text cannot follow.
int order_of(const void* left, const void* right) {
  const Word one = ctlpool_address_at_digit(left);
  if (const Word other = one != 0 ? ctlpool_address_at_digit(right) : 0; other != 0) {
    if (one < other) return -1;
    if (other < one) return 1;
  }
  const int first = *static_cast<const unsigned char*>(left);
  const int second = *static_cast<const unsigned char*>(right);
  compare_with(left, second);
  compare_with(right, first);
  return first - second;
}

void read_number(const char* text) {
  read_string(text);
  while (*text != 0 && (*text <= '0' || *text == 'x')) ++text; // spaces, a sign and a prefix
  ctlpool_text_used(text, 1, "");
}

template <class Parse> auto parse_number(const char* text, char** end, Parse parse) {
  read_number(text);
  if (end != nullptr) ctlpool_write(static_cast<void*>(end), sizeof *end);
  ctlpool_take_errno();
  const auto number = parse();
  if (const int error = ctlpool_take_errno(); error != 0) fail_with(error);
  return number;
}

/// Whether qsort puts the newer of two equal elements first. It tries both, once in each call.
class TieBreak {
public:
  bool swaps(const void* left, const void* right, size_t size) {
    if (real_memcmp(left, right, size) == 0) return false;
    if (choice_ < 0) choice_ = ctlpool_sched_choose(2);
    return choice_ == 1;
  }

private:
  int choice_ = -1;
};

long parse_in_range(const char* text, long least, long most) {
  read_number(text);
  ctlpool_take_errno();
  const long number = real_strtol(text, nullptr, 10);
  if (ctlpool_take_errno() == ERANGE || number < least || number > most)
    ctlpool_misused("atoi or atol is given a number that its result cannot hold");
  return number;
}

} // namespace

extern "C" {

void* model_malloc(size_t size);

// ---- Memory

void* model_memmove(void* to, const void* from, size_t size) {
  return __builtin_memmove(to, from, size);
}
void* model_memcpy(void* to, const void* from, size_t size) {
  ctlpool_require_apart(to, size, from, size);
  return __builtin_memcpy(to, from, size);
}
void* model_memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

int model_memcmp(const unsigned char* left, const unsigned char* right, size_t size) {
  ctlpool_read(left, size); // it may read past the first difference
  ctlpool_read(right, size);
  ctlpool_time_require_bytes(left, size);
  ctlpool_time_require_bytes(right, size);
  size_t at = 0;
  while (size - at >= sizeof(Word) && word_at(left + at) == word_at(right + at)) at += sizeof(Word);
  for (; at < size; ++at) {
    if (left[at] != right[at]) return order_of(left + at, right + at);
  }
  return 0;
}
int model_bcmp(const unsigned char* left, const unsigned char* right, size_t size) {
  return model_memcmp(left, right, size);
}
const char* model_memchr(const char* text, int byte, size_t size) {
  for (size_t at = 0; at < size; ++at) {
    if (is_character(text + at, byte)) return text + at;
  }
  return nullptr;
}

void model_qsort(char* first, size_t count, size_t size, int (*compare)(const void*, const void*)) {
  TieBreak ties;
  for (size_t sorted = 1; sorted < count; ++sorted) {
    for (char* at = first + sorted * size; at != first; at -= size) {
      const int order = compare(at - size, at);
      if (order < 0 || (order == 0 && !ties.swaps(at - size, at, size))) break;
      swap_bytes(at - size, at, size);
    }
  }
}

// ---- Strings

size_t model_strlen(const char* text) { return read_string(text) - 1; }
size_t model_strnlen(const char* text, size_t most) {
  const char* const end = model_memchr(text, 0, most);
  return end != nullptr ? end - text : most;
}
int model_strncmp(const char* left, const char* right, size_t most) {
  for (size_t at = 0; at < most; ++at) {
    if (left[at] != right[at]) return order_of(left + at, right + at);
    if (left[at] == 0) break;
  }
  return 0;
}
int model_strcmp(const char* left, const char* right) {
  return model_strncmp(left, right, unlimited);
}
const char* model_strchr(const char* text, int byte) {
  return model_memchr(text, byte, read_string(text));
}
const char* model_strrchr(const char* text, int byte) {
  for (size_t at = read_string(text); at-- > 0;) {
    if (is_character(text + at, byte)) return text + at;
  }
  return nullptr;
}
const char* model_strstr(const char* text, const char* part) {
  for (const size_t length = model_strlen(part); model_strncmp(text, part, length) != 0; ++text) {
    if (*text == 0) return nullptr;
  }
  return text;
}
void* model_strcpy(char* to, const char* from) { return model_memcpy(to, from, read_string(from)); }
void* model_strncpy(char* to, const char* from, size_t size) {
  const size_t length = model_strnlen(from, size);
  ctlpool_require_apart(to, size, from, length);
  return model_memcpy(model_memset(to, 0, size), from, length);
}
char* model_strcat(char* to, const char* from) {
  model_strcpy(to + model_strlen(to), from);
  return to;
}
void* model_strndup(const char* text, size_t most) {
  const size_t length = model_strnlen(text, most);
  auto* const copy = static_cast<char*>(model_malloc(length + 1));
  copy[length] = 0;
  return model_memcpy(copy, text, length);
}
void* model_strdup(const char* text) { return model_strndup(text, unlimited); }
const char* model_strerror(int error) { return real_strerror(error); }

// ---- Numbers

long model_strtol(const char* text, char** end, int base) {
  return parse_number(text, end, [=] { return real_strtol(text, end, base); });
}
unsigned long model_strtoul(const char* text, char** end, int base) {
  return parse_number(text, end, [=] { return real_strtoul(text, end, base); });
}
double model_strtod(const char* text, char** end) {
  return parse_number(text, end, [=] { return real_strtod(text, end); });
}
float model_strtof(const char* text, char** end) {
  return parse_number(text, end, [=] { return real_strtof(text, end); });
}
long double model_strtold(const char* text, char** end) {
  return parse_number(text, end, [=] { return real_strtold(text, end); });
}
long model_strtoll(const char* text, char** end, int base) { return model_strtol(text, end, base); }
unsigned long model_strtoull(const char* text, char** end, int base) {
  return model_strtoul(text, end, base);
}
long model_atol(const char* text) { return parse_in_range(text, LONG_MIN, LONG_MAX); }
long model_atoll(const char* text) { return model_atol(text); }
int model_atoi(const char* text) {
  return static_cast<int>(parse_in_range(text, INT_MIN, INT_MAX));
}
double model_atof(const char* text) { return model_strtod(text, nullptr); }

int model_rand_r(unsigned* state) {
  const unsigned seed = *state;
  ctlpool_use_value(static_cast<int>(seed)); // which must be no time, and not uninitialised
  unsigned copy = seed;
  const int number = real_rand_r(&copy);
  *state = copy;
  return number;
}
/// Threads may share the sequence, as in glibc, but it does not order them.
int model_rand() {
  const std::uint64_t state = fetch_add(&random_state, 1, Order::relaxed, Reveals::outcome);
  return ctlpool_random_number(half_of(Half::high, state), half_of(Half::low, state));
}
long model_random() { return model_rand(); }
void model_srand(std::uint32_t seed) { store_release(&random_state, in_half(Half::high, seed)); }
void model_srandom(std::uint32_t seed) { model_srand(seed); }

// ---- Output goes only into a trace. No file can be opened, so each is standard output or standard
// error.

int model_vsnprintf(char* buffer, size_t size, const char* format, std::va_list arguments) {
  return ctlpool_format(buffer, size, format, arguments, false);
}
int model_vprintf(const char* format, std::va_list arguments) {
  return ctlpool_format(nullptr, 0, format, arguments, true);
}
int model_vfprintf(void* /*file*/, const char* format, std::va_list arguments) {
  return model_vprintf(format, arguments);
}

// va_start works only in the variadic function itself.
#define RETURN_FORMATTED(buffer, size, prints)                                                     \
  std::va_list arguments;                                                                          \
  va_start(arguments, format);                                                                     \
  const int length = ctlpool_format(buffer, size, format, arguments, prints);                      \
  va_end(arguments);                                                                               \
  return length

int model_printf(const char* format, ...) { RETURN_FORMATTED(nullptr, 0, true); }
int model_fprintf(void* /*file*/, const char* format, ...) { RETURN_FORMATTED(nullptr, 0, true); }
int model_sprintf(char* buffer, const char* format, ...) {
  RETURN_FORMATTED(buffer, unlimited, false);
}
int model_snprintf(char* buffer, size_t size, const char* format, ...) {
  RETURN_FORMATTED(buffer, size, false);
}

int model_fputs(const char* text, void* /*file*/) {
  const size_t size = read_string(text);
  ctlpool_print(text, size - 1);
  return static_cast<int>(size);
}
int model_puts(const char* text) {
  const int size = model_fputs(text, nullptr);
  ctlpool_print_letter('\n');
  return size;
}
void model_perror(const char* text) {
  if (text != nullptr) model_puts(text);
}
int model_putchar(int letter) {
  ctlpool_use_value(letter);
  ctlpool_print_letter(letter);
  return static_cast<unsigned char>(letter);
}
int model_fputc(int letter, void* /*file*/) { return model_putchar(letter); }
int model_putc(int letter, void* /*file*/) { return model_putchar(letter); }
size_t model_fwrite(const void* data, size_t size, size_t count, void* /*file*/) {
  ctlpool_read(data, size * count);
  ctlpool_print(static_cast<const char*>(data), size * count);
  return size > 0 ? count : 0;
}
int model_fflush(void* /*file*/) { return 0; }
void model_setbuf(void* /*file*/, char* /*buffer*/) {}
int model_setvbuf(void* /*file*/, char* /*buffer*/, int /*mode*/, size_t /*size*/) { return 0; }
}
