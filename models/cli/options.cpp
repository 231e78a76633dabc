#include "cli/options.hpp"

#include <charconv>
#include <limits>

#include "support/input.hpp"

namespace ctlpool::cli {
namespace {

constexpr std::uint64_t any_number = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t max_bound = 1000;
constexpr std::uint64_t max_history = 10'000;
constexpr std::uint64_t max_jobs = 512;
constexpr std::uint64_t max_shards = 1'000'000;
constexpr std::uint64_t max_mebibytes = std::uint64_t{1} << 30U;
constexpr double max_seconds = 1e9;

double seconds_in(std::string_view word) {
  double seconds = 0;
  const bool is_number = std::from_chars(word.begin(), word.end(), seconds).ptr == word.end();
  if (is_number && seconds > 0 && seconds <= max_seconds) return seconds;
  throw std::runtime_error(support::quote(word) + " is not a number of seconds above 0");
}

run::Shard shard_in(std::string_view word) {
  const std::size_t slash = word.find('/');
  if (slash == std::string_view::npos)
    throw std::runtime_error(support::quote(word) + " is not of the form I/N, such as 1/4");
  const std::uint64_t count = whole_number(word.substr(slash + 1), 1, max_shards);
  return {.index = whole_number(word.substr(0, slash), 1, count), .count = count};
}

} // namespace

std::size_t index_of(const std::string& word, support::Words values, std::string_view kind) {
  if (const auto index = support::find_keyword(word, values)) return *index;
  throw std::runtime_error(support::describe_unknown(kind, word, values));
}

void declare_model_options(Syntax& syntax, run::ModelChoice& model) {
  syntax.option("--variant", "NAME", store_text(model.variant_name),
                "reference (default), jdk, jdk8, jdk7, or the name of a race");
  syntax.option("--patch", "FILE", store_text(model.patch),
                "Your own change to executor/include, as `git diff` writes it");
  syntax.option("--extension", "FILE", store_text(model.extension),
                "A header with your own queue or rejection handler");
  syntax.option(
      "--engine", "NAME",
      [&model](const std::string& word) {
        model.engine = static_cast<run::EngineKind>(index_of(word, engine::engine_names, "engine"));
      },
      "cached (default), relacy-full, relacy-bound, relacy-random or native");
}

void declare_search_options(Syntax& syntax, run::BatchSettings& settings) {
  engine::Settings& search = settings.search;
  syntax.option("--bound", "N", store_number(search.bound, 0, max_bound),
                "Try only schedules with at most N preemptions");
  syntax.option(
      "--memory-model", "WHICH",
      [&search](const std::string& word) {
        search.memory.model = static_cast<engine::MemoryRules::Model>(
            index_of(word, engine::MemoryRules::model_names));
      },
      "Loads may be stale as C++ allows (rc11, the default), or see the newest store (sc)");
  syntax.option("--history", "N", store_number(search.memory.history, 1, max_history),
                "Let a load see only the newest N stores to an atomic");
  syntax.flag("--audit", search.audits_memo,
              "Memoise steps from the start, run each as well, and stop if the two differ");
  syntax.option("--runs", "N", store_number(search.runs, 1, any_number),
                "How many schedules relacy-random and native sample");
  syntax.option("--seed", "N", store_number(search.seed, 0, any_number),
                "The seed of that sample (default 0)");
  syntax.option(
      "--time-limit", "SECONDS",
      [&search](const std::string& word) { search.time_limit_seconds = seconds_in(word); },
      "For each scenario (default: none)");
  syntax.option(
      "--memory-limit", "MIB",
      [&search](const std::string& word) {
        search.memory_limit_bytes = whole_number(word, 1, max_mebibytes) << 20U;
      },
      "For each scenario (default: a share of 3/4 of the memory)");
  syntax.option("--jobs", "N", store_number(search.jobs, 1, max_jobs),
                "Cores to use (default: all)");
  syntax.option(
      "--shard", "I/N", [&settings](const std::string& word) { settings.shard = shard_in(word); },
      "Check only part I of N, from 1; `ctlpool report` merges the parts");
}

} // namespace ctlpool::cli
