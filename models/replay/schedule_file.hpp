#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.hpp"
#include "scenario/property.hpp"

// The file that --save-schedule writes: see docs/traces.md.
namespace ctlpool::replay {

inline constexpr int format_version = 1;
inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20U;

/// A copy of a user's file.
struct Attachment {
  std::string name; // without a folder
  std::string text;
};

/// The executor that a scenario ran on.
struct Code {
  std::string variant = "reference";
  std::optional<Attachment> patch{};
  std::optional<Attachment> extension{};
};

/// A move, with what a later run can be held against.
struct SavedMove {
  engine::Move move;
  std::string thread{};   // empty if the fault came before the operation had ended
  std::string function{}; // the innermost
};

struct SavedSchedule {
  std::string name;
  scenario::Property property{};
  bool is_program = false;
  std::string content{}; // the scenario's text, or the program's description
  Code code{};
  std::vector<SavedMove> moves{};
};

std::string to_text(const SavedSchedule& saved);

/// Throws support::InputError, which names `file`, unless to_text() wrote this. Line ends, a byte
/// order mark and the space between values do not matter.
SavedSchedule parse(std::string_view text, const std::string& file);

} // namespace ctlpool::replay
