#include "cli/program_options.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "cli/options.hpp"
#include "support/input.hpp"

namespace ctlpool::cli {
namespace {

constexpr std::uint64_t most_spurious_wakeups = 100;
constexpr std::uint64_t most_processors = 1024;
constexpr auto time_out_names = std::to_array<std::string_view>({"any", "never"});
constexpr auto system_clock_names = std::to_array<std::string_view>({"steady", "settable"});

} // namespace

void ProgramOptions::declare(Syntax& syntax) {
  const auto option = [&](const char* name, const char* value, Accept accept, const char* help) {
    syntax.option(
        name, value,
        [this, accept = std::move(accept)](const std::string& word) {
          is_given_ = true;
          accept(word);
        },
        help);
  };
  option(
      "--arguments", "WORDS",
      [this](const std::string& words) {
        std::istringstream in(words);
        spec_.arguments.assign(std::istream_iterator<std::string>(in), {});
      },
      "For a program: what main() gets, separated by spaces");
  option("--spurious-wakeups", "N", store_number(spec_.spurious_wakeups, 0, most_spurious_wakeups),
         "For a program: how many one schedule may have (default: any number)");
  option(
      "--time-outs", "WHEN",
      [this](const std::string& word) { spec_.time_outs = index_of(word, time_out_names) == 0; },
      "For a program: timed waits expire at any moment (any, the default) or never");
  option(
      "--allocation-failures", "WHICH",
      [this](const std::string& word) {
        spec_.allocation_failures = static_cast<support::AllocationFailures>(
            index_of(word, support::allocation_failure_names));
      },
      "For a program: those that it has code for (handled, the default), any, or never");
  option(
      "--system-clock", "HOW",
      [this](const std::string& word) {
        spec_.settable_clock = index_of(word, system_clock_names) == 1;
      },
      "For a program: the date only moves on (steady, the default) or may be set (settable)");
  option("--run-days", "N", store_number(spec_.run_days, 1, program::most_run_days),
         "For a program: how long it may run, for integers that wrap round (default: 24)");
  option("--processors", "N", store_number(spec_.processors, 1, most_processors),
         "For a program: what hardware_concurrency() and sysconf() say");
  option(
      "--shim", "WHICH",
      [this](const std::string& word) {
        spec_.shim = static_cast<program::ShimChoice>(index_of(word, program::shim_names));
      },
      "For a program: its pools run on the model's shim (model, the default) or on the native one");
  project_.declare(syntax);
  syntax.after_dashes(spec_.flags);
}

bool ProgramOptions::applies_to(const std::vector<std::string>& paths,
                                const run::ModelChoice& model) const {
  const bool is_of_a_project = project_.applies_to(paths);
  if (!is_of_a_project && std::ranges::none_of(paths, program::is_source)) {
    if (is_given_ || !spec_.flags.empty())
      throw std::runtime_error(
          "--arguments, --spurious-wakeups, --time-outs, --allocation-failures, --system-clock, "
          "--run-days, --processors, --shim and flags after -- are for a program, but no C or C++ "
          "file was "
          "named");
    return false;
  }
  if (const auto other = std::ranges::find_if_not(paths, program::is_source);
      other != paths.end() && !is_of_a_project)
    throw support::InputError({*other}, "a program is checked alone, and this is not a C or C++ "
                                        "source file");
  if (!model.extension.empty() || model.engine != run::EngineKind::cached)
    throw std::runtime_error("--extension and --engine are for scenarios, not for a program");
  return true;
}

program::Built ProgramOptions::build(const std::vector<std::string>& paths,
                                     const run::ModelChoice& model) const {
  program::Spec spec = spec_;
  spec.folder = std::filesystem::current_path();
  spec.sources = paths;
  project_.complete(spec);
  const support::Layout layout = support::Layout::of_this_program();
  return {spec, layout, model.variant(layout)};
}

} // namespace ctlpool::cli
