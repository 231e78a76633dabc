#include "cli/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "report/ci_formats.hpp"
#include "run/json.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {
namespace {

bool is_in_actions() {
  const char* const value = std::getenv("GITHUB_ACTIONS");
  return value != nullptr && std::string_view(value) == "true";
}

std::string for_the_log(std::string_view text) {
  return is_in_actions() ? report::without_workflow_commands(text) : std::string(text);
}

void write_out(std::string_view text) try {
  support::write_all(STDOUT_FILENO, text, "standard output");
} catch (const std::system_error& error) {
  if (error.code() != std::errc::broken_pipe) throw;
}

} // namespace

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

void print(std::string_view text) { write_out(for_the_log(text)); }

void complain(std::string_view message) {
  std::fputs(for_the_log(fmt::format("ctlpool: {}\n", run::printable(message))).c_str(), stderr);
}

void annotate(const std::string& annotation, bool on_standard_error) {
  if (!is_in_actions()) return;
  if (on_standard_error) std::fputs(annotation.c_str(), stderr); // the runner reads both streams
  else write_out(annotation);
}

} // namespace ctlpool::cli
