#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ctlpool/ctl.hpp"
#include "engine/engine.hpp"
#include "scenario/property.hpp"
#include "scenario/scenario.hpp"

// What one check found, in pool terms and free of addresses: all that a report needs.
namespace ctlpool::check {

using engine::EngineKind;
using scenario::Property;

enum class Verdict : std::uint8_t { verified, bounded, violated, incomplete };
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"verified", "bounded", "violated", "incomplete"});

constexpr std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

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
  Property property{};
  std::string message;
  std::vector<TraceStep> trace{};
  std::vector<Participant> participants{};
  engine::Schedule schedule{}; // empty if the engine cannot replay
  Excerpts sources{};          // around every frame
};

/// What following one schedule led to.
struct Replay {
  std::optional<Violation> violation{};
  std::vector<TraceStep> trace{}; // if there was no violation
  std::size_t moves_made = 0;
  std::string misfit{}; // why the next move cannot be made; empty if all were
};

/// The scenarios of a sweep that did not pass, for one reason.
struct Cause {
  std::string description;
  std::uint64_t count = 0;
  std::string first{};   // the name of the first such scenario,
  std::string message{}; // what went wrong in it
  std::string text{};    // and its file
};

/// What a batch of a sweep's scenarios, all of one size, came to.
struct Tally {
  int size = 0;
  std::uint64_t scenarios = 0; // of that size, in the whole sweep
  std::uint64_t set_aside = 0; // the same
  std::uint64_t passed = 0;
  std::uint64_t violated = 0;
  std::uint64_t incomplete = 0;
  std::vector<Cause> causes{};
};

struct Result {
  std::string scenario;
  std::string variant;
  EngineKind engine{};
  Verdict verdict = Verdict::incomplete;
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  double seconds = 0;
  std::vector<scenario::Outcome> outcomes{}; // sorted; complete only when verified
  std::set<std::pair<Ctl, Ctl>> ctl_transitions{};
  std::optional<Violation> violation{};
  std::string limit{}; // for `incomplete`: what ran out
  std::vector<std::string> notes{};
  std::optional<Tally> sweep{};
};

} // namespace ctlpool::check
