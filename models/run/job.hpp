#pragma once

#include <functional>
#include <optional>
#include <string>

#include "run/result.hpp"

namespace ctlpool::run {

using Search = std::function<Result(const engine::Settings&)>;

/// One thing to check: a scenario, or a program.
struct Job {
  std::string name;
  std::string file; // empty if it was generated
  std::string variant;
  EngineKind engine{};
  Search search;
  std::optional<scenario::Expectation> expect{};
  std::string content{}; // shards merge only if theirs were the same
};

} // namespace ctlpool::run
