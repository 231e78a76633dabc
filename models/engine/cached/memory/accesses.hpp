#pragma once

#include <span>

#include "engine/cached/memory/constants.hpp"
#include "engine/cached/memory/heap.hpp"
#include "engine/cached/memory/race_detector.hpp"
#include "engine/cached/reduce/footprint.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// Judges each use of the model's memory: whether the bytes are alive, and whether it races.
/// Memory whose lockset is not empty cannot race, and gets no clocks.
class Accesses {
public:
  enum class Use : std::uint8_t {
    read,
    unused_read, // the program learns nothing from it
    write,
  };

  Accesses(const Program& program, Execution& execution, Threads& threads, Heap& heap,
           RaceDetector& races, Assumptions& assumptions)
      : program_(program), execution_(execution), threads_(threads), heap_(heap), races_(races),
        assumptions_(assumptions) {}

  /// Follows a change of the run's mode, or of the assumptions.
  void adopt_mode();
  void begin_step() {
    footprint_ = {};
    touched_shared_memory_ = false;
  }
  /// The unprotected memory that this step has touched.
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// Whether it has touched anything but the running thread's own stack.
  [[nodiscard]] bool touched_shared_memory() const { return touched_shared_memory_; }

  // ---- For model code

  void access(Address address, std::size_t size, Use use) {
    if (in_heap(address)) access_heap(address, size, use);
    else if (watches_stacks_ || !in_stack_of(threads_.current(), address))
      access_outside_heap(address, size, use);
  }
  /// A write that only adds to a counter.
  void accumulate(Address address, std::size_t size);
  /// It could overflow, so its exact value matters.
  void note_large_counter(Address address, std::size_t size);
  /// Whether anything else ever reads that counter.
  [[nodiscard]] bool is_observed(Address address) const;
  void before_opaque_call(bool only_exceptions);

  // ---- For other operations

  /// Fails the run unless the bytes are alive. Null for a stack.
  Block* require_alive(Address address, std::size_t size) {
    Block* const block = heap_.find(address);
    if (block != nullptr && block->holds(address, size)) [[likely]]
      return block;
    require_on_a_stack(address);
    return nullptr;
  }
  /// Saves bytes that require_alive() has found in `block`.
  void before_write(Block* block, Address address, std::size_t size) {
    if (block != nullptr) heap_.before_write(*block, address, size);
    else threads_.before_write_to_stack(address, size);
  }
  /// The engine or the observer looks at these bytes, so they are no write-only counter.
  void note_reading(Address address, std::size_t size);
  /// For an operation that the search does not try at every moment: only the race detector can
  /// order it against the end of its object. A program's runtime reads such objects itself.
  void use_in_passing(Address object, std::size_t size);
  /// Checks an atomic access against the plain ones.
  void check_atomic(const Block* block, Address address, std::size_t size, bool writes,
                    bool is_a_step);
  /// Whether it is a local variable that is known, or may be assumed, to stay with its thread.
  [[nodiscard]] bool needs_no_race_check(const Block& block) const {
    return heap_.is_unshared_local(block) &&
           (!execution_.mode().unreduced || block.is_confined || threads_.is_alone());
  }
  /// Allocating is a write to every byte.
  void note_allocation(const Block& block) {
    // Otherwise no thread can learn the address without being ordered after this, or racing for it.
    if (checks_every_access_ && !threads_.is_alone()) access(block.start, block.size, Use::write);
  }
  /// Freeing is a write to every byte: an access that is not ordered before it could come after.
  void check_free(const Block& block);

  Constants constants;

private:
  void access_heap(Address address, std::size_t size, Use use);
  void access_outside_heap(Address address, std::size_t size, Use use);
  void require_on_a_stack(Address address);
  void narrow_lockset(WordUsage& usage, Word mask, bool writes);
  void check_word(Address word, Word mask, bool writes, std::uint32_t usage_class);
  void trail(Address word, Word mask, bool writes);
  void trail(const Block& block);
  void forget(Address start, std::size_t size);
  [[noreturn]] void report_race(Address word);
  [[nodiscard]] bool is_sink(Address address) const;

  const Program& program_;
  Execution& execution_;
  Threads& threads_;
  Heap& heap_;
  RaceDetector& races_;
  Assumptions& assumptions_;

  bool checks_every_access_ = false;
  bool watches_stacks_ = false;
  bool touched_shared_memory_ = false;
  Footprint footprint_;
};

} // namespace ctlpool::engine::cached
