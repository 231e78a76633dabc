#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "properties/litmus/harness/instruction.h"

// A litmus test: a few threads, with a few operations each, on a few places.
namespace ctlpool::litmus {

using Script = std::vector<Instruction>;

/// The first script is the main thread's, between starting the others and joining them.
struct Test {
  std::vector<Script> threads;
};

/// What each instruction gave, and then what each place holds, as recorded by the harness.
using Outcome = std::array<std::uint8_t, OUTCOME_SIZE>;

/// All that a test can do.
struct Verdict {
  bool can_race = false; // or use a place after it is freed
  bool can_hang = false;
  std::set<Outcome> outcomes{};
};

Test generate(std::uint64_t seed);

/// Each test that has one instruction less.
std::vector<Test> smaller_than(const Test& test);

/// By the axioms of RC11, on every candidate execution.
Verdict judge(const Test& test);

/// A line for each thread.
std::string describe(const Test& test);
std::string describe(const Test& test, const Outcome& outcome);

} // namespace ctlpool::litmus
