#pragma once

#include <cstdint>

#include "properties/conformance/finding.hpp"
#include "properties/conformance/port.hpp"

namespace ctlpool::conformance {

struct ScriptSettings {
  int scripts = 1000;
  int commands = 30; // in each
  std::uint64_t seed = 0;
  bool as_jdk = false;
};

/// Level 1: after every command of every script, the port must answer as the sequential model
/// does. The first script that fails is shrunk.
Finding run_scripts(Port& port, const ScriptSettings& settings);

} // namespace ctlpool::conformance
