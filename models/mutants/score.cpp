#include "mutants/score.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::mutants {
namespace {

/// What docs/porting.md has a porter translate.
constexpr auto core_headers = std::to_array<std::string_view>(
    {"ctl.hpp", "pool.hpp", "worker.hpp", "queues.hpp", "policies.hpp", "future_task.hpp"});

constexpr std::string_view row_format = "{:<24}{:>8}{:>8}{:>12}{:>8}{:>8}{:>14}\n";

bool meets_target(std::size_t part, std::size_t whole) {
  return part * 100 >= whole * target_percent;
}

std::string share(std::size_t part, std::size_t whole) {
  if (whole == 0) return "-";
  const std::size_t permille = part * 1000 / whole; // rounds down
  return fmt::format("{}.{}%", permille / 10, permille % 10);
}

} // namespace

Findings read_findings(const std::filesystem::path& file) try {
  Findings findings;
  for (const auto& [name, entry] : toml::parse_file(file.string())) {
    if (const auto fate = support::find_keyword(entry.at_path("fate").value_or(""), fate_names))
      findings[std::string(name.str())] = {static_cast<Fate>(*fate),
                                           entry.at_path("scenario").value_or("")};
  }
  return findings;
} catch (const toml::parse_error&) {
  return {};
}

void write_findings(const std::filesystem::path& file, const Findings& findings) {
  toml::table table;
  for (const auto& [name, finding] : findings)
    table.insert(name,
                 toml::table{{"fate", name_of(finding.fate)}, {"scenario", finding.scenario}});
  std::ostringstream text;
  text << table << '\n';
  support::write_atomically(file, text.str());
}

Reasons::Reasons(std::filesystem::path file) : file_(std::move(file)) {
  const auto refuse = [this](const toml::source_region& where, const std::string& cause) {
    throw support::InputError({file_.native(), where.begin.line}, cause);
  };
  toml::table table;
  try {
    table = toml::parse(support::read_file(file_, SIZE_MAX));
  } catch (const toml::parse_error& error) {
    refuse(error.source(), std::string(error.description()));
  }
  for (const auto& [key, groups] : table) {
    if (key != "survivors" || !groups.is_array_of_tables())
      refuse(key.source(), "expected only [[survivors]]");
    for (const toml::node& group : *groups.as_array()) {
      const toml::array* const names = group.at_path("mutants").as_array();
      if (names == nullptr || group.at_path("reason").value_or(std::string()).empty())
        refuse(group.source(), "survivors need a reason, and a list of mutants");
      const std::string kind = group.at_path("kind").value_or("");
      if (kind != "equivalent" && kind != "missed")
        refuse(group.source(), R"(survivors need kind = "equivalent" or kind = "missed")");
      for (const toml::node& name : *names) {
        const Entry entry{name.source().begin.line, kind == "equivalent"};
        if (!entries_.emplace(name.value_or(""), entry).second)
          refuse(name.source(), "this mutant has a reason already");
      }
    }
  }
}

bool Reasons::call_equivalent(const Mutant& mutant) const {
  return explain(mutant) && entries_.at(mutant.name).is_equivalent;
}

std::vector<std::string> Reasons::complaints(std::span<const Mutant> all,
                                             const Findings& findings) const {
  std::vector<std::string> complaints;
  for (const Mutant& mutant : all) {
    const auto found = findings.find(mutant.name);
    if (found != findings.end() && is_survivor(found->second.fate) && !explain(mutant))
      complaints.push_back("no reason is on file for " + describe(mutant));
  }
  for (const auto& [name, entry] : entries_) {
    const auto found = findings.find(name);
    const std::string place = fmt::format("{}:{}: ", file_.string(), entry.line);
    if (std::ranges::find(all, name, &Mutant::name) == all.end())
      complaints.push_back(place + "there is no such mutant");
    else if (found != findings.end() && !is_survivor(found->second.fate))
      complaints.push_back(
          fmt::format("{}this mutant is {} now", place, name_of(found->second.fate)));
  }
  return complaints;
}

std::string describe(const Mutant& mutant) {
  return fmt::format("{}:{} {}", mutant.header, mutant.line, mutant.name);
}

void Tally::add(Fate fate, bool is_equivalent) {
  if (is_noticed(fate)) ++caught_;
  else if (is_survivor(fate)) ++(is_equivalent ? equivalent_ : missed_);
}

bool Tally::meets_target_among_all() const { return meets_target(caught_, all()); }
bool Tally::meets_target_among_wrong() const { return meets_target(caught_, caught_ + missed_); }

std::string Tally::row(std::string_view name) const {
  return fmt::format(row_format, name, all(), caught_, equivalent_, missed_, share(caught_, all()),
                     share(caught_, caught_ + missed_));
}

Score::Score(std::span<const Mutant> mutants, const Findings& findings, const Reasons& reasons) {
  for (const Mutant& mutant : mutants) {
    const auto found = findings.find(mutant.name);
    if (found == findings.end()) continue;
    const Fate fate = found->second.fate;
    const bool is_equivalent = reasons.call_equivalent(mutant);
    ++by_fate[fate];
    by_header[mutant.header].add(fate, is_equivalent);
    if (std::ranges::count(core_headers, mutant.header) > 0) core.add(fate, is_equivalent);
    all.add(fate, is_equivalent);
  }
}

std::string Score::table() const {
  std::string table = fmt::format(row_format, "header", "mutants", "caught", "equivalent", "missed",
                                  "of all", "of the wrong");
  for (const auto& [header, tally] : by_header) table += tally.row(header);
  std::vector<std::string> fates;
  for (const auto& [fate, count] : by_fate)
    fates.push_back(fmt::format("{} {}", count, name_of(fate)));
  return fmt::format("{}\n{}{}\n{}\n", table, core.row("the core"), all.row("all"),
                     fmt::join(fates, ", "));
}

} // namespace ctlpool::mutants
