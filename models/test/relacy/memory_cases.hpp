#pragma once

#include <string_view>

#include "engine/engine.hpp"

namespace ctlpool::test {

/// The argument of the module that is made from memory_cases.cpp.
struct MemoryCase {
  std::string_view name;
  bool faulty = false; // each case has a right form, and one with a single thing wrong
  engine::Control& (*control)() = nullptr;
};

} // namespace ctlpool::test
