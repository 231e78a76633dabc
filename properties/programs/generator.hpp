#pragma once

#include <cstdint>
#include <vector>

#include "properties/programs/verdict.hpp"

namespace ctlpool::oracle {

struct Case {
  Program program;
  Verdict expected;
};

/// Two thirds are correct. Each of the rest is one edit away from a correct program, and most
/// random runs of it meet no fault.
std::vector<Case> generate(std::uint64_t seed, std::size_t count, Route route);

} // namespace ctlpool::oracle
