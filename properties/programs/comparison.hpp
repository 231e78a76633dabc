#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "properties/programs/checker.hpp"
#include "properties/programs/generator.hpp"

namespace ctlpool::oracle {

struct Disagreement {
  std::size_t index = 0; // of the case
  Way way = Way::whole;
  std::string account{};
  std::optional<FinalState> disputed{}; // one that only one side reaches
};

/// Checks each case from `first` on, up to the first disagreement, in each of those ways. A child
/// process does that, so a crash or a hang is a disagreement too.
std::optional<Disagreement> compare(std::span<const Case> cases, std::size_t first,
                                    const std::filesystem::path& module, Route route,
                                    std::span<const Way> ways);

} // namespace ctlpool::oracle
