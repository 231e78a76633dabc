#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "properties/sequential/pool_state.hpp"

namespace ctlpool::sequential {

/// Predicts what a pool reports after each command. It admits only commands with one right answer.
///
/// Any idle worker may get the next task, and each has its own time left to live. So the model
/// holds every state that the pool may be in; they differ in nothing else.
class Model {
public:
  /// Behaves as the JDK does for each bit of `as_jdk`, and otherwise as the reference.
  explicit Model(Setup setup, conformance::Departures as_jdk = {});

  /// Changes nothing and returns false if the command is not admitted.
  bool apply(const Command& command);

  /// The answer to the last command.
  [[nodiscard]] const conformance::Rest& rest() const { return rest_; }

  /// The departures that would each have changed that answer, had its bit been the other way.
  [[nodiscard]] conformance::Departures decisive() const;

  /// The departures that would each have made that answer `other`.
  [[nodiscard]] conformance::Departures explaining(const conformance::Rest& other) const;

  [[nodiscard]] const PoolState& likely_state() const { return states_.front(); }

private:
  struct Alternative {
    std::size_t departure;
    conformance::Rest rest;
  };

  Setup setup_;
  conformance::Departures as_jdk_;
  std::vector<PoolState> states_;
  conformance::Rest rest_;
  std::vector<Alternative> alternatives_;
};

/// A number below its argument, from whatever source of chance. 0 gives the plainest choice.
using Pick = std::function<int(int)>;

Setup pick_setup(const Pick& pick);

/// A command that is likely to be admitted, and to matter, in this state.
Command pick_command(const PoolState& state, const Pick& pick);

} // namespace ctlpool::sequential
