#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

#include "properties/programs/program.hpp"

namespace ctlpool::oracle {

enum class Fault : std::uint8_t { assertion, race, use_after_free, deadlock, livelock, leak };
inline constexpr auto fault_names = std::to_array<std::string_view>(
    {"assertion", "race", "use after free", "deadlock", "livelock", "leak"});

constexpr std::string_view name_of(Fault fault) {
  return fault_names.at(static_cast<std::size_t>(fault));
}

/// What the main thread and each first thread reported, and then the observed globals. Each is 1
/// plus the low three bits of the number, or 0 if there is none.
inline constexpr int first_global_in_final_state = 1 + most_first_threads;
using FinalState = std::array<std::uint8_t, first_global_in_final_state + 2 * global_cells>;

/// All that a program can do.
struct Verdict {
  std::set<Fault> faults{};
  std::set<FinalState> final_states{};
  std::size_t states = 0;
  double share_of_faulty_runs = 0; // of those with a random choice at each operation
};

} // namespace ctlpool::oracle
