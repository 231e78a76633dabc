#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// A subcommand is one file here: a Command, and one line that registers it. Only main.cpp knows
// the library that parses options.
namespace ctlpool::cli {

/// Receives a word of the command line, and throws std::runtime_error to refuse it.
using Accept = std::function<void(const std::string&)>;

/// What a command takes.
class Syntax {
public:
  virtual void flag(const std::string& name, bool& given, const std::string& help) = 0;
  virtual void option(const std::string& name, const std::string& value_name, Accept accept,
                      const std::string& help) = 0;
  /// The words that are not options.
  virtual void arguments(const std::string& name, bool required, std::vector<std::string>& words,
                         const std::string& help) = 0;
  /// The words after `--`, untouched. Without this call they count as arguments.
  virtual void after_dashes(std::vector<std::string>& words) = 0;

protected:
  Syntax() = default;
  ~Syntax() = default;
};

class Command {
public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual void declare(Syntax& syntax) = 0;
  /// Returns the exit code. An exception is printed, and exits 2.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string summary;
  std::unique_ptr<Command> command;
};

std::map<std::string, CommandEntry>& commands();

/// `const bool registered = add_command<Check>("check", "...");`
template <class Kind> bool add_command(const std::string& name, const std::string& summary) {
  return commands().try_emplace(name, summary, std::make_unique<Kind>()).second;
}

/// Throws std::runtime_error for anything but a whole number within the limits.
std::uint64_t whole_number(std::string_view word, std::uint64_t least, std::uint64_t most);

Accept store_text(std::string& target);

template <class Target>
Accept store_number(Target& target, std::uint64_t least, std::uint64_t most) {
  return
      [&target, least, most](const std::string& word) { target = whole_number(word, least, most); };
}

/// Writes to standard output at once. Throws std::system_error if it cannot, unless the reader has
/// only gone.
void print(std::string_view text);

/// Writes "ctlpool: ..." to standard error.
void complain(std::string_view message);

/// Writes a workflow command, on GitHub Actions. Nothing that print() or complain() gets is one.
void annotate(const std::string& annotation, bool on_standard_error);

} // namespace ctlpool::cli
