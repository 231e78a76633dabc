#pragma once

#include "engine/cached/memory/accesses.hpp"
#include "engine/cached/memory/addresses.hpp"
#include "engine/cached/memory/allocation_failure.hpp"
#include "engine/cached/memory/allocator.hpp"
#include "engine/cached/memory/locals.hpp"
#include "engine/cached/memory/member_bounds.hpp"
#include "engine/cached/memory/memory_model.hpp"
#include "engine/cached/memory/object_tags.hpp"
#include "engine/cached/memory/shadow_memory.hpp"
#include "engine/cached/memory/unseen_writes.hpp"

namespace ctlpool::engine::cached {

/// The parts of the model's memory, wired together.
struct Memory {
  Memory(const Program& program, Execution& execution, Threads& threads, Assumptions& assumptions,
         UndoLog& undo)
      : heap(threads, assumptions, undo), clocks(undo), races(clocks, undo),
        model(clocks, races, undo), accesses(program, execution, threads, heap, races, assumptions),
        allocator(execution, heap, accesses, races, undo),
        locals(execution, threads, heap, accesses, allocator), shadows(heap, undo),
        unseen_writes(heap, shadows, undo), members(execution, heap, assumptions, undo),
        tags(execution, heap, shadows, assumptions, undo), failure(execution, undo),
        addresses(execution, threads, heap, model.histories, assumptions, undo),
        assumptions_(assumptions), undo_(undo) {}

  /// What the thread has done so far happens before whatever acquires the object later.
  void release(int thread, Address object) {
    heap.publish();
    model.release(thread, object);
  }

  /// A thread may learn what another did, and not be ordered after it.
  void note_unordered_communication() {
    assumptions_.refute(Assumption::communication_synchronises);
    note_unordered_operation();
  }
  /// The same, unless no other thread takes part.
  void note_unordered_operation() {
    if (has_unordered_communication()) return;
    undo_.save(unordered_communication_);
    unordered_communication_ = 1;
  }
  /// On this schedule so far.
  [[nodiscard]] bool has_unordered_communication() const { return unordered_communication_ != 0; }

  Heap heap;
  VectorClocks clocks;
  RaceDetector races;
  MemoryModel model;
  Accesses accesses;
  Allocator allocator;
  Locals locals;
  ShadowMemory shadows;
  UnseenWrites unseen_writes;
  MemberBounds members;
  ObjectTags tags;
  AllocationFailure failure;
  Addresses addresses;

private:
  Assumptions& assumptions_;
  UndoLog& undo_;
  Word unordered_communication_ = 0;
};

} // namespace ctlpool::engine::cached
