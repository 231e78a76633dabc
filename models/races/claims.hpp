#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "races/catalogue.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::races {

/// One thing that the catalogue says: this variant gives the scenario's expected result.
struct Claim {
  builder::Variant variant;
  scenario::Scenario scenario;
  std::filesystem::path file;
};

/// First that of the change, then that the right code passes, then the JDK's if it has the race.
std::vector<Claim> claims_of(const Race& race, const support::Layout& layout);

/// Each claim's model, compiled on `jobs` cores. Throws as builder::build_model does.
std::vector<std::filesystem::path> build_models(std::span<const Claim> claims,
                                                engine::EngineKind engine, std::size_t jobs,
                                                const support::Layout& layout);

} // namespace ctlpool::races
