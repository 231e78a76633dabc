#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "cli/options.hpp"
#include "cli/reporter.hpp"
#include "properties/sweep/sweep.hpp"
#include "support/numbers.hpp"

namespace ctlpool::cli {
namespace {

using sweep::largest_size;
using sweep::Level;
using sweep::Scope;

decltype(Scope::actions) actions_in(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  decltype(Scope::actions) actions;
  for (std::string word; words >> word;) {
    const auto action = support::find_keyword(word, scenario::basic_action_names);
    if (!action)
      throw std::runtime_error(
          support::describe_unknown("step", word, scenario::basic_action_names));
    actions.set(*action);
  }
  return actions;
}

class Sweep final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.option("--size", "N", store_number(plan_.scope.size, 1, largest_size),
                  "Go up to this size (default 4); each size has about ten times the scenarios");
    syntax.option("--tasks", "N", store_number(plan_.scope.tasks, 0, largest_size),
                  "Only scenarios with at most N tasks");
    syntax.option("--clients", "N", store_number(plan_.scope.clients, 1, largest_size),
                  "Only those with at most N clients");
    syntax.option("--workers", "N", store_number(plan_.scope.workers, 1, largest_size),
                  "Only those whose core and max stay at or below N");
    syntax.option(
        "--steps", "LIST",
        [this](const std::string& list) { plan_.scope.actions = actions_in(list); },
        "Only those made of these steps, as in execute,shutdown");
    syntax.flag("--count", only_counts_, "Count the scenarios, and check none");
    syntax.option("--save", "FOLDER", store_text(save_folder_),
                  "Write the first scenario of each cause there");
    syntax.option("--journal", "FILE", store_text(plan_.journal_file),
                  "Keep finished work there, and skip it (default: in the cache, until the end)");
    declare_model_options(syntax, plan_.model);
    declare_search_options(syntax, plan_.settings);
    reporter_.declare(syntax);
  }

  int run() override {
    const std::vector<Level> levels = levels_of(plan_.scope);
    const std::vector<sweep::Batch> batches = batches_of(levels);
    if (batches.empty()) throw std::runtime_error("these options leave no scenario");
    if (only_counts_) return print_counts(levels);
    if (plan_.settings.shard.index > batches.size())
      complain("this shard has no scenario to check");
    if (!save_folder_.empty()) std::filesystem::create_directories(save_folder_);

    const auto deliver = [this](run::Record record) { reporter_.add(std::move(record)); };
    sweep::check_all(batches, plan_, deliver, complain);
    const int exit_code = reporter_.finish();
    if (!save_folder_.empty()) sweep::save_causes(reporter_.records(), save_folder_);
    return exit_code;
  }

private:
  sweep::Plan plan_;
  bool only_counts_ = false;
  std::string save_folder_;
  Reporter reporter_;

  static int print_counts(const std::vector<Level>& levels) {
    constexpr std::string_view columns = "{:>4} {:>11} {:>11}\n";
    print(fmt::format(columns, "size", "scenarios", "set aside"));
    for (const Level& level : levels)
      print(fmt::format(columns, level.size(), support::grouped(level.count()),
                        support::grouped(level.set_aside())));
    return run::exit_passed;
  }
};

const bool registered =
    add_command<Sweep>("sweep", "Generate and check every scenario up to a size");

} // namespace
} // namespace ctlpool::cli
