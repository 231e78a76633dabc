#include <fmt/format.h>

#include <algorithm>

#include "cli/program_options.hpp"
#include "cli/reporter.hpp"
#include "cli/schedule_saver.hpp"
#include "replay/misfit.hpp"
#include "replay/refit.hpp"
#include "replay/replay.hpp"
#include "scenario/parser.hpp"
#include "support/debugger.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::cli {
namespace {

namespace fs = std::filesystem;

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+-./_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

class Replay final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.arguments("FILE", /*required=*/true, files_,
                     "A schedule from --save-schedule. Any code in it is compiled and run");
    syntax.option("--variant", "NAME", store_text(other_.variant_name),
                  "Replay on this, in place of the saved variant and patch");
    syntax.option("--patch", "FILE", store_text(other_.patch), "In place of the saved patch");
    syntax.option("--extension", "FILE", store_text(other_.extension),
                  "In place of the saved extension");
    syntax.flag(
        "--search", search_,
        "Leave the schedule aside and check its scenario or program afresh, as `check` does");
    syntax.flag("--debug", debug_,
                "Under a debugger: stop at the failure, with a program's variables kept");
    declare_search_options(syntax, settings_);
    reporter_.declare(syntax);
    saver_.declare(syntax);
  }

  int run() override {
    if (files_.size() > 1) throw std::runtime_error("replay takes one file");
    if (debug_ && search_) throw std::runtime_error("--debug is for a schedule, not for --search");
    saved_ = replay::parse(support::read_file(files_[0], replay::max_file_bytes), files_[0]);
    if (saved_.is_program) run_program();
    else run_scenario();
    return saver_.finish(reporter_);
  }

private:
  std::vector<std::string> files_;
  run::ModelChoice other_{.variant_name = ""};
  bool search_ = false;
  bool debug_ = false;
  run::BatchSettings settings_;
  Reporter reporter_;
  ScheduleSaver saver_;
  replay::SavedSchedule saved_;

  [[nodiscard]] std::string code_options() const {
    std::string options;
    for (const auto& [name, value] : {std::pair{"--variant", other_.variant_name},
                                      {"--patch", other_.patch},
                                      {"--extension", other_.extension}}) {
      if (!value.empty()) options += fmt::format(" {} {}", name, shell_word(value));
    }
    return options;
  }

  /// The saved executor, but for what the options replace.
  run::ModelChoice choose_code(const support::Layout& layout) {
    const replay::Code& code = saved_.code;
    run::ModelChoice options = other_;
    if (options.variant_name.empty()) {
      if (!program::is_programs_variant(code.variant)) options.variant_name = code.variant;
      else options.variant_name = run::ModelChoice().variant_name;
      if (options.patch.empty() && code.patch) options.patch = unpack(*code.patch, layout);
    }
    if (options.extension.empty() && code.extension)
      options.extension = unpack(*code.extension, layout);
    saver_.prepare(options);
    return options;
  }

  void run_scenario() {
    const run::ModelChoice options = choose_code(support::Layout::of_this_program());
    scenario::Scenario scenario = scenario::parse(saved_.content, files_[0] + " (its scenario)");
    scenario.name = saved_.name;
    // A violation fails here, even if the scenario's file expects it. `never` may be its cause.
    if (scenario.expect) scenario.expect = {.never = std::move(scenario.expect->never)};
    const run::Model model = options.load_for({&scenario, 1}).front();
    deliver(job_for(scenario, files_[0], model, options.engine),
            [&](const engine::Schedule& moves) { return run::replay(scenario, model, moves); });
  }

  void run_program() {
    const support::Layout layout = support::Layout::of_this_program();
    program::Spec spec = program::spec_from_json(saved_.content);
    const fs::path beside = fs::absolute(files_[0]).parent_path() / spec.folder;
    spec.folder =
        fs::exists(beside / spec.sources.at(0)) ? fs::canonical(beside) : fs::current_path();
    spec.compile_jobs = settings_.search.jobs;
    spec.keeps_variables = debug_;
    const program::Built built(spec, layout, choose_code(layout).variant(layout));
    deliver(built.job(), [&](const engine::Schedule& moves) { return built.replay(moves); });
  }

  [[nodiscard]] run::Replay follow_saved(const replay::Follow& follow) const {
    const support::StopAtFault stop(debug_);
    return follow(replay::schedule_of(saved_.moves));
  }

  /// A replay runs in this process, so that a debugger follows it.
  void deliver(const run::Job& job, const replay::Follow& follow) {
    if (search_)
      return run::run_batch({&job, 1}, settings_,
                            [this](run::Record record) { reporter_.add(std::move(record)); });
    const support::Stopwatch stopwatch;
    run::Replay run = follow_saved(follow);
    // On other code of the user's choice, a misfit is the answer.
    const bool has_aged = !run.violation && code_options().empty();
    const auto refitted = has_aged ? replay::refit(saved_, follow) : std::nullopt;
    const std::size_t saved_length = saved_.moves.size();
    if (refitted) {
      saved_.moves = *refitted;
      run = follow_saved(follow);
    }
    run::Result result = replay::judge(
        saved_, std::move(run),
        fmt::format("ctlpool replay {}{} --search", shell_word(files_[0]), code_options()));
    if (refitted)
      result.notes.push_back(
          fmt::format("the code has changed since the schedule was saved: its {} "
                      "steps were refitted, and are now {}",
                      saved_length, saved_.moves.size()));
    result.variant = job.variant;
    result.seconds = stopwatch.seconds();
    run::Record record = run::judge(std::move(result), std::nullopt);
    record.file = files_[0];
    record.content = job.content;
    reporter_.add(std::move(record));
  }
};

const bool registered = add_command<Replay>("replay", "Run a saved schedule again, step for step");

} // namespace
} // namespace ctlpool::cli
