#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctlpool/ctl.hpp"
#include "engine/engine.hpp"
#include "scenario/property.hpp"

// A run in words, free of addresses.
namespace ctlpool::trace {

struct SourceFrame {
  std::string function; // unqualified: "try_add_worker"
  std::string file;     // the path that the compiler saw
  int line = 0;
  bool operator==(const SourceFrame&) const = default;
};

/// Lines of source, by file and number.
using Excerpts = std::map<std::string, std::map<int, std::string>>;

/// What a folded trace does with a step: leaves it out, may fold it into its call, or shows it.
enum class Weight : std::uint8_t { plumbing, ordinary, key };
inline constexpr auto weight_names =
    std::to_array<std::string_view>({"plumbing", "ordinary", "key"});

// The steps that are no operation of an engine.
inline constexpr std::string_view call_operation = "call";     // a step of the scenario begins
inline constexpr std::string_view note_operation = "note";     // "a is rejected"
inline constexpr std::string_view access_operation = "access"; // one side of a race

struct TraceStep {
  std::string thread;                // "main", a client's name, "worker-1"
  std::string operation;             // an engine::Operation's name, or one of the three above
  std::string text;                  // "add_worker: reserve a slot"
  std::string object{};              // the same for the same atomic, lock or condition: "ctl"
  std::vector<SourceFrame> frames{}; // outermost first, in the code under test only
  std::optional<Ctl> ctl{};          // after the step; absent when there is no pool
  std::vector<std::string> queue{};  // after the step
  Weight weight = Weight::ordinary;
  std::string stale{}; // for a read: who changed the value before this thread acted on it
};

/// A thread that waits forever, or one side of a race.
struct Participant {
  std::string thread;
  std::string doing;
  std::vector<SourceFrame> frames{};
};

struct Violation {
  scenario::Property property{};
  std::string message;
  std::vector<TraceStep> trace{};
  std::vector<Participant> participants{};
  engine::Schedule schedule{}; // empty if the engine cannot replay
  Excerpts sources{};          // around every frame
};

} // namespace ctlpool::trace
