#pragma once

#include <cstdint>
#include <vector>

#include "properties/programs/verdict.hpp"

namespace ctlpool::oracle {

/// A fault is narrow if no more than this share of random runs meets it.
inline constexpr double widest_fault = 0.25;

struct Case {
  Program program;
  Verdict expected;
};

/// Two thirds are correct. Most of the rest are one edit away from a correct program, and have a
/// fault that few random runs meet.
std::vector<Case> generate(std::uint64_t seed, std::size_t count, Route route);

} // namespace ctlpool::oracle
