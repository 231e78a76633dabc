#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builder/variant.hpp"
#include "scenario/property.hpp"

// The catalogue has a folder for each race. docs/races.md says what such a folder holds.
namespace ctlpool::races {

inline constexpr auto part_names = std::to_array<std::string_view>(
    {"submission", "workers", "interrupts", "shutdown", "queues", "futures", "locks", "extensions",
     "timers", "companions", "reports"});

struct Race {
  std::string name;
  std::filesystem::path folder;
  std::size_t part = 0;                         // in part_names
  std::string guard{};                          // what the right code does
  std::string change{};                         // what the wrong code does instead
  std::optional<scenario::Property> property{}; // what that breaks; nothing if it is harmless
  std::string explanation{};
  std::string source{};
  bool in_jdk = false;     // the variant jdk breaks the same property
  bool is_program = false; // which makes the mistake itself, unless it is given an argument
  builder::Variant changed{};
  builder::Variant corrected{};

  [[nodiscard]] std::filesystem::path scenario() const { return folder / "scenario.toml"; }
  [[nodiscard]] std::filesystem::path program() const { return folder / "program.cpp"; }
  [[nodiscard]] std::string_view breaks() const {
    return property ? name_of(*property) : "harmless";
  }
};

/// By part, then by name. Throws support::InputError for a folder that is incomplete.
std::vector<Race> read_catalogue(const support::Layout& layout);

} // namespace ctlpool::races
