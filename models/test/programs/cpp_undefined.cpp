// What C++ leaves undefined though every access stays inside a live object.

#include <cstdio>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>

#include "cases.h"

struct Counter {
  int answer() const { return 42; }
  int read() const {
    const std::lock_guard lock(mutex);
    return ++reads;
  }
  mutable std::mutex mutex;
  mutable int reads = 0;
};

static Counter* no_counter;
static void ignore(const Counter&) {}

CASE(method_is_called_on_null) { // no-crash
  // says: a method is called on a null pointer
  no_counter->answer(); // here
}

CASE(reference_is_made_from_null) { // no-crash
  // says: a reference is made from a null pointer
  ignore(*no_counter); // here
}

CASE(null_is_tested_and_deleted) { // verified
  if (no_counter != nullptr) no_counter->answer();
  delete no_counter;
}

static void raise(const int& number) { ++const_cast<int&>(number); }
static void raise_parameter(const int number) { raise(number); }

CASE(const_is_cast_away) { // no-crash
  // says: a const variable is changed
  raise_parameter(1); // here
}

static int first_number = 1;
static const int computed = first_number;

CASE(computed_const_global_is_changed) { // no-crash
  // says: a const variable is changed
  raise(computed); // here
}

CASE(only_what_is_not_const_changes) { // verified
  int number = computed;
  raise(number);
  const Counter counter;
  assert(counter.read() == 1);
}

enum Colour { red, green, blue };
enum Code : int { fine };
static int four = 4;

CASE(enumeration_is_out_of_range) { // no-crash
  // says: an enumeration has a value outside its range
  const Colour colour = static_cast<Colour>(four);
  std::printf("%d", colour); // here
}

CASE(enumerations_are_in_range) { // verified
  const Colour both = static_cast<Colour>(green | (four / 2));
  const Code code = static_cast<Code>(four);
  assert(both + code == 7);
}

struct Person {
  std::string name = "Ann";
  long age = 0;
};

CASE(write_leaves_a_short_string) { // no-crash
  // says: runs past the end of a string
  Person person;
  std::snprintf(person.name.data(), 20, "%s", "seventeen letters"); // here
}

CASE(write_goes_into_reserved_room) { // no-crash
  // says: runs past the end of a string
  std::string text;
  text.reserve(40);
  memcpy(&text[0], "abc", four); // here
}

CASE(string_is_filled_through_pointers) { // verified
  std::string text(four, ' ');
  std::snprintf(text.data(), text.size() + 1, "%d", 1234);
  char* const last = &text[3];
  last[-3] = *last;
  text += std::string(20, 'x');
  assert(strlen(text.c_str()) == 24 && text[0] == '4');
}

CASE(short_string_has_grown) { // no-use-after-free
  // says: after its characters have moved
  std::string text = "abc";
  const char* const old = text.c_str();
  text += std::string(20, 'x');
  std::printf("%s", old); // here
}

CASE(view_of_a_short_string_that_has_grown) { // no-use-after-free
  Person person;
  const std::string_view view = person.name;
  person.name.reserve(40);
  assert(view[1] != 'x'); // here
}

CASE(iterator_of_a_short_string_that_has_grown) { // no-use-after-free
  std::string text = "abc";
  for (const char letter : text) text.append(20, letter); // here
}

CASE(strings_are_walked_and_viewed) { // verified
  std::string text = "a b";
  const char* const kept = text.c_str();
  for (char& letter : text) letter = letter == ' ' ? '-' : letter;
  assert(*kept == 'a' && std::string_view(text).substr(1) == "-b" && (&text.back())[-2] == 'a');
  text.insert(text.erase(text.begin() + 1), 20, 'x');
  text.append(text.begin(), text.end());
  text += text.c_str();
  std::string other = "0123456789";
  other.append(other.c_str());
  other = "0123456789";
  other.shrink_to_fit();
  other.insert(2, std::string_view(other));
  assert(std::string(text.cbegin(), text.cend()).size() == 88 && other[12] == '2');
}

CASE(stream_writes_past_its_source) { // no-crash
  const char text[4] = "abc";
  std::ostringstream out;
  out.write(text, sizeof text);
  out.write(text, sizeof text + 1); // here
}

CASE(stream_buffer_writes_past_its_source) { // no-crash
  const char text[4] = "abc";
  std::stringbuf buffer;
  buffer.sputn(text, sizeof text + 1); // here
}

CASE(message_of_an_exception_dangles) { // no-use-after-free
  const char* const message = std::string(20, 'x').c_str();
  const std::runtime_error error(message); // here
}
