#pragma once

#include "engine/cached/memory/accesses.hpp"
#include "engine/cached/memory/allocator.hpp"
#include "engine/cached/memory/locals.hpp"
#include "engine/cached/memory/memory_model.hpp"

namespace ctlpool::engine::cached {

/// The parts of the model's memory, wired together.
struct Memory {
  Memory(const Program& program, Execution& execution, Threads& threads, Assumptions& assumptions,
         UndoLog& undo)
      : heap(program, threads, assumptions, undo), clocks(undo), races(clocks, undo),
        model(clocks, races),
        accesses(program, execution, threads, heap, clocks, races, assumptions),
        allocator(execution, heap, accesses, races, undo),
        locals(execution, threads, heap, accesses, allocator) {}

  /// What the thread has done so far happens before whatever acquires the object later.
  void release(int thread, Address object) {
    heap.publish();
    model.release(thread, object);
  }

  Heap heap;
  VectorClocks clocks;
  RaceDetector races;
  MemoryModel model;
  Accesses accesses;
  Allocator allocator;
  Locals locals;
};

} // namespace ctlpool::engine::cached
