#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "properties/programs/generator.hpp"

// Programs as C, which is also C++. Each text begins with the files of the folder `harness`.
namespace ctlpool::oracle {

/// All the programs in one, which asks ctlpool_oracle_program() for the one to run.
std::string source_of(std::span<const Case> cases, Route route,
                      const std::filesystem::path& harness);

/// A user's program that needs nothing else. It asserts that it does not end in `disputed`.
std::string source_alone(const Program& program, const std::optional<FinalState>& disputed,
                         const std::filesystem::path& harness);

/// As in "-10-3---0-".
std::string to_string(const FinalState& state);

} // namespace ctlpool::oracle
