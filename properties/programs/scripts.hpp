#pragma once

#include <vector>

#include "properties/programs/program.hpp"

namespace ctlpool::oracle {

/// Appends the script, and every one that is nested in it.
inline void collect_scripts(Script& script, std::vector<Script*>& found) {
  found.push_back(&script);
  for (Statement& statement : script) {
    if (statement.action < Action::branch) continue;
    collect_scripts(statement.first, found);
    collect_scripts(statement.second, found);
  }
}

inline std::vector<Script*> scripts_in(Script& script) {
  std::vector<Script*> found;
  collect_scripts(script, found);
  return found;
}

inline std::vector<Script*> scripts_in(Program& program) {
  std::vector<Script*> found;
  for (Script& thread : program.threads) collect_scripts(thread, found);
  collect_scripts(program.before, found);
  collect_scripts(program.after, found);
  return found;
}

} // namespace ctlpool::oracle
