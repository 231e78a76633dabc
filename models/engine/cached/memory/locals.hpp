#pragma once

#include "engine/cached/memory/allocator.hpp"

namespace ctlpool::engine::cached {

/// The local variables of a program that are in memory. Each is a block of the heap for as long as
/// it lives, so its bounds, its end and its races are judged like any block's.
class Locals {
public:
  /// What the pass knows of a variable.
  struct Declaration {
    std::size_t size;
    std::size_t alignment;
    std::uint32_t site;
    bool is_confined;
  };

  Locals(Execution& execution, Threads& threads, Heap& heap, Accesses& accesses,
         Allocator& allocator)
      : execution_(execution), threads_(threads), heap_(heap), accesses_(accesses),
        allocator_(allocator) {}

  /// `frame` is the stack pointer of the variable's function.
  Block& begin(const Declaration& variable, Address frame);
  /// One that belongs to no stack, since its coroutine may go on in another thread.
  Block& begin_in_coroutine(std::size_t size, std::size_t alignment);
  void end(Block& block);
  /// Ends those of the running thread's that belong to functions which `frame` has called.
  void end_deeper_than(Address frame);

private:
  Execution& execution_;
  Threads& threads_;
  Heap& heap_;
  Accesses& accesses_;
  Allocator& allocator_;
};

} // namespace ctlpool::engine::cached
