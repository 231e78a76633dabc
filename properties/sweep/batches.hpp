#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "properties/sweep/space.hpp"
#include "run/scenario_run.hpp"

namespace ctlpool::sweep {

/// Neighbours in one level that share a process, a record and a line of the journal.
struct Batch {
  static constexpr std::uint64_t capacity = 50;

  const Level* level = nullptr;
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  /// "4-1201..1250"
  [[nodiscard]] std::string name() const;
  /// The limits in `settings` hold for each scenario.
  [[nodiscard]] run::Result check(const run::Model& model, run::EngineKind engine,
                                  const engine::Settings& settings) const;
  /// For a batch whose process gave no answer.
  [[nodiscard]] run::Tally lost_to(const std::string& limit) const;
};

std::vector<Batch> batches_of(std::span<const Level> levels);

} // namespace ctlpool::sweep
