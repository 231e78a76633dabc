#include "cli/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>

#include "run/json.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {

std::map<std::string, CommandEntry>& commands() {
  static std::map<std::string, CommandEntry> all;
  return all;
}

std::uint64_t whole_number(std::string_view word, std::uint64_t least, std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc() || end != word.end() || number < least || number > most)
    throw std::runtime_error(
        fmt::format("{} is not a whole number from {} to {}", support::quote(word), least, most));
  return number;
}

Accept store_text(std::string& target) {
  return [&target](const std::string& word) {
    if (word.empty()) throw std::runtime_error("the value is empty");
    target = word;
  };
}

void print(std::string_view text) { support::write_all(STDOUT_FILENO, text, "standard output"); }

void complain(std::string_view message) {
  std::fputs(fmt::format("ctlpool: {}\n", run::printable(message)).c_str(), stderr);
}

} // namespace ctlpool::cli
