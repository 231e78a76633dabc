#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "cli/command.hpp"
#include "run/record.hpp"
#include "support/input.hpp"

namespace ctlpool::cli {
namespace {

using Words = std::vector<std::string>;

class Parser final : public Syntax {
public:
  Parser(const std::string& name, const std::string& summary) : app_(summary, "ctlpool " + name) {}

  void flag(const std::string& name, bool& given, const std::string& help) override {
    app_.add_flag(name, given, help);
    option_names_.push_back(name);
  }

  void option(const std::string& name, const std::string& value_name, Accept accept,
              const std::string& help) override {
    const bool takes_a_path = value_name == "FILE" || value_name == "FOLDER";
    const auto accept_or_blame = [=, accept = std::move(accept)](const std::string& word) {
      try {
        if (takes_a_path && word.starts_with("--"))
          throw std::runtime_error("its " + value_name + " is missing before " +
                                   support::quote(word));
        accept(word);
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(name + ": " + error.what());
      }
    };
    app_.add_option_function<std::string>(name, accept_or_blame, help)
        ->type_name(value_name)
        ->take_last();
    option_names_.push_back(name);
  }

  void arguments(const std::string& name, bool required, Words& words,
                 const std::string& help) override {
    app_.add_option(name, words, help)->required(required)->type_name("");
  }

  void after_dashes(Words& words) override { after_dashes_ = &words; }

  /// False if the words asked for help, which has then been printed.
  bool parse(Words words) {
    const auto dashes = std::ranges::find(words, "--");
    if (after_dashes_ != nullptr && dashes != words.end()) {
      after_dashes_->assign(dashes + 1, words.end());
      words.erase(dashes, words.end());
    }
    std::ranges::reverse(words);
    try {
      app_.parse(words);
      return true;
    } catch (const CLI::CallForHelp&) {
      print(app_.help());
      return false;
    } catch (const CLI::ParseError& error) {
      throw std::runtime_error(explain(error) + "\nSee '" + app_.get_name() + " --help'.");
    }
  }

private:
  CLI::App app_;
  Words option_names_{"--help"};
  Words* after_dashes_ = nullptr;

  [[nodiscard]] std::string explain(const CLI::ParseError& error) const {
    const std::vector<std::string_view> names(option_names_.begin(), option_names_.end());
    for (const std::string& word : app_.remaining()) {
      if (word.starts_with('-') && word != "--")
        return support::describe_unknown("option", word.substr(0, word.find('=')), names);
    }
    return error.what();
  }
};

std::string usage() {
  constexpr std::size_t name_width = 10;
  std::string text = "Checks a ThreadPoolExecutor over every schedule.\n"
                     "Usage: ctlpool COMMAND [OPTIONS], or ctlpool --version\n\nCommands:\n";
  for (const auto& [name, entry] : commands())
    text += "  " + name + std::string(name_width - name.size(), ' ') + entry.summary + "\n";
  return text + "\nSee 'ctlpool COMMAND --help'.\n";
}

int dispatch(const Words& words) {
  if (words.empty()) throw std::runtime_error("no command was given\n" + usage());
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(usage());
    return run::exit_passed;
  }
  if (words[0] == "--version") {
    print("ctlpool " CTLPOOL_VERSION "\n");
    return run::exit_passed;
  }
  const auto found = commands().find(words[0]);
  if (found == commands().end()) {
    std::vector<std::string_view> names;
    for (const auto& [name, entry] : commands()) names.emplace_back(name);
    throw std::runtime_error(support::describe_unknown("command", words[0], names));
  }
  Command& command = *found->second.command;
  Parser parser(found->first, found->second.summary);
  command.declare(parser);
  return parser.parse({words.begin() + 1, words.end()}) ? command.run() : run::exit_passed;
}

} // namespace
} // namespace ctlpool::cli

int main(int argc, char** argv) try {
  std::signal(SIGXFSZ, SIG_IGN); // a quota is then an error of write(), with a message
  std::signal(SIGCHLD, SIG_DFL); // if the caller ignores it, children would leave no status
  return ctlpool::cli::dispatch({argv + 1, argv + argc});
} catch (const std::bad_alloc&) {
  std::fputs("ctlpool: incomplete: out of memory\n", stderr);
  return ctlpool::run::exit_incomplete;
} catch (const std::exception& error) {
  ctlpool::cli::complain(error.what());
  return ctlpool::run::exit_bad_input;
}
