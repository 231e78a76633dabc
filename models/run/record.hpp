#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "run/result.hpp"

// A result with its judgement: what every report is made from.
namespace ctlpool::run {

inline constexpr int exit_passed = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_incomplete = 3;

/// From best to worst.
enum class Status : std::uint8_t { passed, incomplete, failed };
inline constexpr auto status_names =
    std::to_array<std::string_view>({"passed", "incomplete", "failed"});

constexpr std::string_view name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

/// Where a check stands in a run that may be split over machines. All counts start at 1.
struct Shard {
  std::uint64_t index = 1;
  std::uint64_t count = 1;
  std::uint64_t position = 1; // among the checks of all shards
  std::uint64_t total = 1;
  std::string run{}; // the same for all shards of one list of checks

  [[nodiscard]] std::uint64_t owner_of(std::uint64_t at) const { return (at - 1) % count + 1; }
};

struct Record {
  Result result;
  Status status = Status::incomplete;
  std::string reason{}; // why it did not pass
  std::string file{};   // empty for a scenario that was generated
  Shard shard{};
  std::string content{};      // of a violation: its scenario or program, for a saved schedule
  std::string stop_request{}; // "Ctrl-C" if that kept it from beginning; not in reports
};

/// Holds the result against what was expected; by default, that every property holds.
Record judge(Result result, const std::optional<scenario::Expectation>& expect);

/// That of the worst record: a failure outweighs a search that did not finish.
int exit_code_of(std::span<const Record> records);

} // namespace ctlpool::run
