#pragma once

#include "engine/cached/memory/memory.hpp"

namespace ctlpool::engine::cached {

/// What every family of operations works with.
class Part {
public:
  struct Surroundings {
    const Program& program;
    UndoLog& undo;
    Assumptions& assumptions;
    Threads& threads;
    Execution& execution;
    Memory& memory;
  };

  explicit Part(const Surroundings& around)
      : program_(around.program), undo_(around.undo), assumptions_(around.assumptions),
        threads_(around.threads), execution_(around.execution), memory_(around.memory) {}

protected:
  const Program& program_;
  UndoLog& undo_;
  Assumptions& assumptions_;
  Threads& threads_;
  Execution& execution_;
  Memory& memory_;
};

} // namespace ctlpool::engine::cached
