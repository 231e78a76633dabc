#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/object_names.hpp"

// Reads what the compiler and the pass wrote into a module about its source. It alone knows libdw.
namespace ctlpool::trace {

/// The point that one function has reached.
struct CodePlace {
  std::string symbol; // of the function; mangled, if it is C++
  std::string file;
  int line = 0;
  std::vector<support::ObjectName> objects{}; // those that the call at this point is given
};

/// The function that the address is in, and those inlined there, innermost first. Empty outside
/// the loaded modules.
std::vector<CodePlace> places_at(std::uintptr_t address);

} // namespace ctlpool::trace
