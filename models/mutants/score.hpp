#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "mutants/mutant.hpp"
#include "mutants/trial.hpp"

namespace ctlpool::mutants {

inline constexpr std::size_t target_percent = 95;

/// By the mutant's name.
using Findings = std::map<std::string, Finding>;

/// What earlier runs have found. A file that is missing or damaged holds nothing.
Findings read_findings(const std::filesystem::path& file);
void write_findings(const std::filesystem::path& file, const Findings& findings);

/// The file that says why each survivor survives.
class Reasons {
public:
  /// Throws InputError.
  explicit Reasons(std::filesystem::path file);

  [[nodiscard]] bool explain(const Mutant& mutant) const { return entries_.contains(mutant.name); }
  /// Whether the file says that no user can tell this edit.
  [[nodiscard]] bool call_equivalent(const Mutant& mutant) const;

  /// One for each survivor without a reason, and for each reason without a survivor. `findings`
  /// may be about only some of `all`.
  [[nodiscard]] std::vector<std::string> complaints(std::span<const Mutant> all,
                                                    const Findings& findings) const;

private:
  struct Entry {
    std::size_t line;
    bool is_equivalent;
  };

  std::filesystem::path file_;
  std::map<std::string, Entry> entries_; // by the mutant's name
};

/// "pool.hpp:547 BasicPool::close: drop ..."
std::string describe(const Mutant& mutant);

/// A survivor is taken for a wrong pool that was missed, unless its reason says otherwise.
class Tally {
public:
  void add(Fate fate, bool is_equivalent);
  [[nodiscard]] bool meets_target_among_all() const;
  [[nodiscard]] bool meets_target_among_wrong() const;
  [[nodiscard]] std::string row(std::string_view name) const;

private:
  [[nodiscard]] std::size_t all() const { return caught_ + equivalent_ + missed_; }

  std::size_t caught_ = 0;
  std::size_t equivalent_ = 0;
  std::size_t missed_ = 0;
};

/// The fates of those mutants that have a finding.
struct Score {
  Score(std::span<const Mutant> mutants, const Findings& findings, const Reasons& reasons);

  [[nodiscard]] std::string table() const;

  std::map<Fate, std::size_t> by_fate;
  std::map<std::string, Tally> by_header;
  Tally core;
  Tally all;
};

} // namespace ctlpool::mutants
