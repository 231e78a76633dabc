// Addresses and thread ids that are printed into strings.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <unordered_set>

#include "cases.h"
#include "together.hpp"

template <class Value> std::string label_of(Value value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

static std::string own_label() { return label_of(std::this_thread::get_id()); }
static int object;

CASE(seed_is_hashed_from_a_label) { // incomplete
  // says: an address that becomes a number
  std::srand(std::hash<std::string>()("worker " + own_label()));
}

CASE(seed_is_hashed_from_a_bare_id) { // incomplete
  // says: an address that becomes a number
  std::srand(std::hash<std::string>()(own_label()));
}

CASE(seed_sequence_takes_a_label) { // incomplete
  // says: an address that becomes a number
  const std::string label = own_label();
  const std::seed_seq seeds(label.begin(), label.end());
}

CASE(digits_are_summed) { // incomplete
  // says: an address that becomes a number
  char label[32];
  std::snprintf(label, sizeof label, "%p", static_cast<void*>(&object));
  unsigned hash = 0;
  for (const char* letter = label; *letter != 0; ++letter) hash = hash * 33 + *letter;
  std::srand(hash);
}

CASE(digit_seeds_rand_r) { // incomplete
  // says: an address that becomes a number
  unsigned seed = own_label().back();
  rand_r(&seed);
}

CASE(last_digits_are_parsed) { // incomplete
  // says: an address that becomes a number
  std::srand(std::atoi(own_label().c_str() + 10));
}

CASE(last_digits_are_cut_off) { // incomplete
  // says: an address that becomes a number
  std::srand(std::stoi(own_label().substr(10)));
}

CASE(label_is_cut_off_by_snprintf) { // incomplete
  // says: an address that becomes a number
  char label[12];
  std::snprintf(label, sizeof label, "%p", static_cast<void*>(&object));
}

CASE(label_is_cut_off_by_a_precision) { // incomplete
  // says: an address that becomes a number
  char label[32];
  std::snprintf(label, sizeof label, "%.9s", own_label().c_str());
}

CASE(label_is_searched_for_a_digit) { // incomplete
  // says: an address that becomes a number
  std::srand(own_label().find('7') == std::string::npos ? 1 : 2);
}

CASE(label_is_searched_for_digits) { // incomplete
  // says: an address that becomes a number
  std::srand(std::strstr(own_label().c_str(), "777") == nullptr ? 1 : 2);
}

CASE(label_is_read_as_a_word) { // incomplete
  // says: an address that becomes a number
  char label[32];
  std::snprintf(label, sizeof label, "%p", static_cast<void*>(&object));
  std::srand(*reinterpret_cast<unsigned*>(label + 8));
}

CASE(labels_come_in_either_order) { // assertions
  const int pair[2]{};
  assert(label_of(&object) < label_of(&pair)); // here
}

CASE(label_of_a_joined_thread_may_come_back) { // incomplete
  std::string labels[2];
  for (std::string& label : labels) std::thread([&] { label = own_label(); }).join();
  assert(labels[0] != labels[1]);
}

CASE(labels_are_printed_and_compared) { // verified
  std::string first;
  std::string second;
  together([&] { first = own_label(); }, [&] { second = own_label(); });
  assert(first != second && second == own_label());
  assert((std::set{first, second}.size() == 2));
  assert((std::unordered_set{first, second, first}.size() == 2));
  const std::string line = "7 at " + label_of(&object) + ": done";
  assert(std::atoi(line.c_str()) == 7 && line.substr(line.find(':')) == ": done");
  std::puts(line.c_str());
  for (const char letter : line) std::putchar(letter);
}
