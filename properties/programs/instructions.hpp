#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "properties/programs/program.hpp"

// A program as the interpreter runs it: a flat list of instructions for each thread.
namespace ctlpool::oracle {

/// The program is too large for the interpreter, or does something that has no defined meaning.
struct Unfit : std::exception {};

inline constexpr int most_threads = 5;

struct Instruction {
  enum class Kind : std::uint8_t { perform, jump, jump_if, spawn, join, clear_registers, end };

  Kind kind{};
  const Statement* statement = nullptr; // what to perform, or the test of `jump_if`
  int target = 0;                       // an instruction, or a thread
};
using Code = std::vector<Instruction>;

/// The main thread's comes first, then those of Program::threads. Throws Unfit.
std::vector<Code> instructions_of(const Program& program);

} // namespace ctlpool::oracle
