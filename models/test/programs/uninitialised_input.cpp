// Input defines only what it really writes.
// flags: -w
#include <cstring>
#include <sstream>
#include <string>

#include "cases.h"

int sink = 0;

CASE(input_fails_at_the_sentry) { // no-uninitialised-read
  std::istringstream in("");
  int number;
  in >> number;
  if (number > 0) ++sink; // here
}

CASE(no_letter_is_left) { // no-uninitialised-read
  std::stringstream in;
  char letter;
  in.get(letter);
  if (letter == 'a') ++sink; // here
}

CASE(read_is_short) { // no-uninitialised-read
  std::istringstream in("ab");
  char letters[8];
  in.read(letters, sizeof letters);
  if (letters[2] == 'c') ++sink; // here
}

CASE(neighbour_of_a_stream) { // no-uninitialised-read
  struct Parser {
    Parser() {}
    std::istringstream in{"1"};
    int unset;
  } parser;
  parser.in >> sink;
  if (parser.unset > 0) ++sink; // here
}

CASE(text_was_never_set) { // no-uninitialised-read
  char digits[20];
  std::istringstream in(std::string(digits, sizeof digits).replace(0, 1, " 1 "));
  in >> sink;
  char letter;
  in >> letter; // here
}

CASE(read_overruns_its_array) { // no-crash
  std::istringstream in("abc");
  char letters[2];
  in.read(letters, 3); // here
}

CASE(any_byte_can_be_written) { // verified
  for (int code = 0xf8; code <= 0xff; ++code) {
    const char byte = static_cast<char>(code);
    std::stringstream stream;
    for (int round = 0; round < 9; ++round) stream << byte;
    stream.put(byte).rdbuf()->sputn(&byte, 1);
    assert(stream.str() == std::string(11, byte));
    char letter;
    char letters[2];
    char line[4];
    char rest[2];
    std::string word;
    stream.get(letter).read(letters, 2).get(line, 4).rdbuf()->sgetn(rest, 2);
    stream >> word;
    assert(letter == byte && letters[1] == byte && std::strlen(line) == 3 && rest[1] == byte);
    assert(word == std::string(3, byte));
  }
}

CASE(bad_text_gives_zero) { // verified
  std::istringstream in("65021 x");
  unsigned short first;
  long second;
  in >> first >> second;
  assert(first == 0xfdfd && second == 0);
}

CASE(input_throws) { // verified
  std::istringstream in("x");
  in.exceptions(std::ios::failbit);
  long number;
  try {
    in >> number;
  } catch (const std::exception&) {
  }
  assert(number == 0);
}
