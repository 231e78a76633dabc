#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "builder/compile.hpp"
#include "mutants/mutant.hpp"
#include "run/job.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::mutants {

/// The scenarios on models that hold some mutants, each behind a switch.
struct SwitchedSuite {
  std::vector<run::Job> jobs;
  std::set<std::size_t> ill_formed; // the mutants that do not compile
  std::set<std::size_t> absent;     // those in code that no model has
};

/// The models that some scenarios need, as a source of mutants and as a home for them.
class SuiteModels {
public:
  SuiteModels(const std::vector<std::string>& files, support::Layout layout);

  /// Every mutant of the headers that the models include, in order.
  [[nodiscard]] std::vector<Mutant> find_mutants() const;

  [[nodiscard]] std::string text_of(const std::string& header) const;

  [[nodiscard]] SwitchedSuite with_switches_for(std::span<const Mutant> mutants) const;

private:
  struct Entry {
    std::string file;
    scenario::Scenario scenario;
    std::size_t recipe;
  };

  [[nodiscard]] std::filesystem::path headers() const;
  [[nodiscard]] std::filesystem::path write_headers(std::span<const Mutant> mutants,
                                                    const std::set<std::size_t>& left_out) const;
  [[nodiscard]] std::filesystem::path compile(builder::Recipe recipe,
                                              std::span<const Mutant> mutants,
                                              std::set<std::size_t>& ill_formed) const;

  support::Layout layout_;
  std::vector<builder::Recipe> recipes_;
  std::vector<Entry> entries_;
};

} // namespace ctlpool::mutants
