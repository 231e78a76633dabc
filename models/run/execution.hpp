#pragma once

#include <functional>

#include "run/result.hpp"
#include "trace/tracer.hpp"

// Runs an engine in this process, for scenarios and programs alike.
namespace ctlpool::run {

/// The code under test, with the observer that judges it and the tracer which that observer feeds.
struct Execution {
  engine::Program program;
  engine::Observer& observer;
  const trace::Tracer& tracer;

  using OutcomeNamer = std::function<scenario::Outcome(const engine::Outcome&)>;

  /// The caller fills in the result's scenario and variant. The program must have been compiled
  /// for `engine`.
  [[nodiscard]] Result check(EngineKind engine, const engine::Settings& settings,
                             const OutcomeNamer& name_outcome = {}) const;

  /// The program must have been compiled for the cached engine.
  [[nodiscard]] Replay replay(const engine::Schedule& schedule) const;
};

} // namespace ctlpool::run
