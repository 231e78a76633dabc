// Correct programs that copy, mask or leave to the library what they have not initialised.
// flags: -w
#include <algorithm>
#include <any>
#include <atomic>
#include <bitset>
#include <charconv>
#include <complex>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <iomanip>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <system_error>
#include <unordered_set>
#include <variant>
#include <vector>

#include "cases.h"
#include "together.hpp"

int zero = 0;

struct Padded {
  char tag;
  int value;
};
struct Mixed {
  float x, y, unset;
  bool flag;
};
template <class T> [[gnu::noinline]] T pass_on(T value) { return value; }

CASE(copies_and_ignores) { // verified
  int unset;
  const std::vector<int> copies(2, pass_on(unset));
  Padded padded;
  padded.tag = 1;
  assert(pass_on(padded).tag == 1 && (unset & zero) == 0);
  Mixed mixed;
  mixed.y = 2;
  mixed.flag = true;
  assert(pass_on(mixed).y == 2 && pass_on(mixed).flag && pass_on(2.5L) == 2.5L);
  assert(pass_on(std::complex<float>(1, 2)).imag() == 2 && pass_on(__int128{1} << 70) > 0);
}

CASE(bit_fields) { // verified
  struct Bits {
    unsigned low : 3;
    int unset : 9;
    int high : 5;
  };
  const std::unique_ptr<Bits> bits(new Bits);
  bits->low = 5;
  bits->high = -2;
  ++bits->low;
  assert(pass_on(*bits).low == 6 && bits->high < 0);
}

CASE(vector_of_bool) { // verified
  std::vector<bool> bits;
  for (int index = 0; index < 70; ++index) bits.push_back(index % 3 == 0);
  bits.insert(bits.begin() + 1, 2, true);
  const std::vector<bool> copy = bits;
  assert(copy == bits && std::ranges::count(copy, true) == 26);
  assert(std::hash<std::vector<bool>>()(copy) == std::hash<std::vector<bool>>()(bits));
  assert(std::bitset<9>(5 + zero).count() == 2);
}

CASE(optional_and_its_like) { // verified
  const std::optional<int> none = pass_on(std::optional<int>());
  assert(none != 1 && none.value_or(2) == 2 && none == pass_on(none));
  std::variant<char, long, std::string> either = 'a';
  assert(std::get<char>(pass_on(either)) == 'a');
  assert(std::any_cast<short>(pass_on(std::any(short{3}))) == 3);
  std::function<int()> first = [tag = 'a'] { return tag; };
  std::function<int()> second;
  first.swap(second);
  assert(second() == 'a');
}

CASE(strings_and_containers) { // verified
  std::string text = "ab";
  std::string other;
  text.swap(other);
  other.reserve(100);
  const std::unordered_set<std::string> names{other, std::to_string(1.5), other + other};
  std::map<int, Padded> table{{1, {}}, {2, {}}, {3, {}}};
  table.erase(2);
  std::deque<Padded> queue(3, table.at(3));
  std::ranges::stable_sort(queue, {}, &Padded::value);
  std::mt19937 generator(1);
  assert(names.contains("abab") && std::uniform_int_distribution(1, 6)(generator) > 0);
}

CASE(padded_atomic) { // verified
  Padded first;
  first.tag = 0;
  first.value = 0;
  std::atomic<Padded> shared = first;
  twice([&] {
    Padded next;
    next.tag = 1;
    Padded seen = shared;
    do next.value = seen.value + 1;
    while (!shared.compare_exchange_strong(seen, next));
  });
  shared.wait(first);
  assert(shared.load().value == 2);
}

CASE(written_by_streams) { // verified
  std::string roomy = "12 a-word-that-is-not-small\nrest of it";
  roomy.reserve(200);
  std::stringstream stream(std::move(roomy), std::ios::in | std::ios::out | std::ios::ate);
  stream << std::setw(3) << 4 << '!';
  int number;
  std::string word;
  word.reserve(50);
  char letters[3];
  stream >> number >> word;
  stream.read(letters, 3);
  std::string line;
  std::getline(stream, line);
  assert(number == 12 && word.back() == 'l' && letters[2] == 'e' && line == "st of it  4!");
  std::istringstream in("xy");
  assert(std::string(std::istreambuf_iterator<char>(in), {}) == "xy");
  std::ostringstream out;
  std::ranges::copy(std::string(20, 'z'), std::ostreambuf_iterator<char>(out));
  assert(out.str().back() == 'z');
}

int sum(int count, ...) {
  std::va_list arguments;
  va_start(arguments, count);
  int total = 0;
  while (count-- > 0) total += va_arg(arguments, int);
  va_end(arguments);
  return total;
}

CASE(written_by_the_c_library) { // verified
  char text[16];
  char* end;
  std::snprintf(text, sizeof text, "%d!", sum(2, 3, 4));
  assert(std::strtol(text, &end, 10) == 7 && *end == '!' && std::strlen(text) == 2);
  assert(std::strcmp(text, "7!") == 0 && std::to_chars(text, text + 9, 35).ptr[-1] == '5');
  auto* const zeros = static_cast<int*>(std::realloc(std::calloc(1, sizeof(int)), 64));
  assert(*zeros == 0);
  std::free(zeros);
}

CASE(written_by_exceptions) { // verified
  assert(!std::make_error_code(std::errc::timed_out).message().empty());
  std::promise<Padded> promise;
  promise.set_exception(std::make_exception_ptr(std::runtime_error("late")));
  try {
    promise.get_future().get();
  } catch (const std::runtime_error copy) {
    assert(std::string(copy.what()) == "late");
  }
  const std::system_error error(EINVAL, std::generic_category(), "bad");
  assert(error.code().value() == EINVAL && error.what()[0] == 'b');
}
