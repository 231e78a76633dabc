#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "engine/engine.hpp"
#include "properties/programs/program.hpp"
#include "support/layout.hpp"
#include "support/modules.hpp"

// The checker's side of the comparison.
namespace ctlpool::oracle {

/// Writes the source into the cache and compiles it, unless that has been done before.
std::filesystem::path build(const std::string& source, Route route, const support::Layout& layout);

/// How the checker searches. Programs as small as these get no memo unless it is asked for.
enum class Way : std::uint8_t { whole, memo, audit, workers };
inline constexpr auto way_names =
    std::to_array<std::string_view>({"whole", "memo", "audit", "workers"});

/// How a search is split between two processes.
struct Split {
  std::uint64_t steps_alone = 0; // before the worker process starts
  int head_start = 1;            // the first process waits until the worker has recorded so often
};

/// A build of many programs, loaded for the life of the process.
class Checker {
public:
  Checker(const std::filesystem::path& module, Route route);

  /// `split` is only for Way::workers, where every other program has a memo.
  [[nodiscard]] engine::Exploration check(int index, const Program& program, Way way,
                                          const Split& split) const;

private:
  Route route_;
  support::EntryPoint entry_;
};

} // namespace ctlpool::oracle
