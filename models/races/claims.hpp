#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "program/program.hpp"
#include "races/catalogue.hpp"
#include "run/job.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::races {

/// One thing that the catalogue says: on this variant, the scenario or program has this result.
struct Claim {
  std::string name;
  builder::Variant variant;
  std::variant<scenario::Scenario, program::Spec> subject;
  std::filesystem::path file;
  std::optional<scenario::Property> broken; // nothing if it must be verified
};

/// First that of the change, then that the right code passes, then the JDK's if it has the race.
std::vector<Claim> claims_of(const Race& race, const support::Layout& layout);

/// Compiles on `cores` cores. Throws as builder::build_model and program::build do, and for a
/// program on another engine than the cached one.
std::vector<run::Job> jobs_for(std::span<const Claim> claims, engine::EngineKind engine,
                               std::size_t cores, const support::Layout& layout);

} // namespace ctlpool::races
