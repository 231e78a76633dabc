#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "engine/engine.hpp"
#include "properties/programs/program.hpp"
#include "support/layout.hpp"
#include "support/modules.hpp"

// The checker's side of the comparison.
namespace ctlpool::oracle {

/// Writes the source into the cache and compiles it, unless that has been done before.
std::filesystem::path build(const std::string& source, Route route, const support::Layout& layout);

/// How a search is split between two processes.
struct Split {
  std::uint64_t steps_alone = 0; // before the worker process starts
  int head_start = 1;            // the first process waits until the worker has recorded so often
};

/// A build of many programs, loaded for the life of the process.
class Checker {
public:
  Checker(const std::filesystem::path& module, Route route);

  /// Searches in this process, and with a `split` in one more.
  [[nodiscard]] engine::Exploration check(int index, const Program& program,
                                          const std::optional<Split>& split) const;

private:
  Route route_;
  support::EntryPoint entry_;
};

} // namespace ctlpool::oracle
