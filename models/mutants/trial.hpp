#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mutants/suite_models.hpp"

namespace ctlpool::mutants {

/// docs/mutants.md says what each means. `check` exits with 1 on the first, and with 3 on the next.
enum class Fate : std::uint8_t {
  caught,
  stopped,
  unfinished,
  survived,
  unreached,
  absent,
  ill_formed,
};
inline constexpr auto fate_names = std::to_array<std::string_view>(
    {"caught", "stopped", "unfinished", "survived", "unreached", "absent", "ill-formed"});

constexpr std::string_view name_of(Fate fate) {
  return fate_names.at(static_cast<std::size_t>(fate));
}
constexpr bool is_noticed(Fate fate) { return fate <= Fate::stopped; }
constexpr bool is_survivor(Fate fate) { return !is_noticed(fate) && fate != Fate::ill_formed; }

struct Finding {
  Fate fate = Fate::survived;
  std::string scenario{}; // that caught it, or that did not finish
  std::string reason{};   // why that did not pass
};

/// Checks the scenarios that reach each mutant, from the smallest up, until one fails. `suspects`
/// has an entry for each mutant: a scenario to begin with, or "". Throws std::runtime_error if a
/// scenario does not pass with every switch off.
void try_mutants(const SwitchedSuite& suite, std::span<const std::string> suspects, int jobs,
                 const std::function<void(std::size_t mutant, Finding)>& deliver);

} // namespace ctlpool::mutants
