#pragma once

#include "properties/conformance/finding.hpp"
#include "properties/conformance/ports.hpp"

namespace ctlpool::conformance {

struct ScriptSettings {
  int scripts = 1000;
  int commands = 30; // in each
  bool as_jdk = false;
};

/// Level 1: after every command of every script, the port must answer as the sequential model
/// does. The first script that fails is shrunk.
Finding run_scripts(Ports& ports, const ScriptSettings& settings);

} // namespace ctlpool::conformance
