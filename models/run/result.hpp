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
#include "trace/trace.hpp"

// What one check found, in pool terms and free of addresses: all that a report needs.
namespace ctlpool::run {

using engine::EngineKind;
using scenario::Property;

enum class Verdict : std::uint8_t { verified, bounded, violated, incomplete };
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"verified", "bounded", "violated", "incomplete"});

constexpr std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

/// What following one schedule led to.
struct Replay {
  std::optional<trace::Violation> violation{};
  std::vector<trace::TraceStep> trace{}; // if there was no violation
  std::size_t moves_made = 0;
  std::string misfit{};                 // why the next move cannot be made; empty if all were
  std::vector<engine::Move> possible{}; // what could be done instead, or after the last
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
  std::optional<trace::Violation> violation{};
  std::string limit{}; // for `incomplete`: what ran out, for people
  engine::Limit::Kind limit_kind = engine::Limit::Kind::other; // not in reports
  std::vector<std::string> notes{};
  std::optional<Tally> sweep{};
  std::optional<scenario::Fates> fates{}; // of an open scenario, which has no outcomes
  /// If the limit is something that cannot be modelled. Its property means nothing.
  std::optional<trace::Violation> way_to_limit{};
};

} // namespace ctlpool::run
