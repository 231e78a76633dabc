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

  /// An atomic operation is a step of its own, is a load that is taken early, or joins any step.
  /// The last kind does so since it is assumed not to race even with other atomic operations.
  enum class Timing : std::uint8_t { step, early, in_passing, as_if_plain };

  Accesses(const Program& program, Execution& execution, Threads& threads, Heap& heap,
           RaceDetector& races, Assumptions& assumptions)
      : program_(program), execution_(execution), threads_(threads), heap_(heap), races_(races),
        assumptions_(assumptions) {}

  /// Follows a change of the run's mode, or of the assumptions.
  void adopt_mode();
  void begin_step() {
    footprint_ = {};
    touched_shared_memory_ = false;
    has_left_a_mark_ = false;
  }
  /// The unprotected memory that this step has touched, up to where it commits.
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// Whether it has touched anything but the running thread's own stack and local variables.
  [[nodiscard]] bool touched_shared_memory() const { return touched_shared_memory_; }
  /// Whether it has written plain memory that is not its own, or made an access that a later one
  /// could race with. It is known only while states hold the history of accesses.
  [[nodiscard]] bool has_left_a_mark() const { return has_left_a_mark_; }
  /// For shared state that is no memory, such as the clock.
  void touch_shared_state() { touched_shared_memory_ = true; }

  bool peeks_reveal_counters = true;

  // ---- For model code

  /// Returns the heap block that has these bytes, if the run uses them.
  [[gnu::always_inline]] Block* access(Address address, std::size_t size, Use use) {
    if (in_heap(address)) return access_heap(address, size, use);
    if (watches_stacks_ || !in_stack_of(threads_.current(), address))
      access_outside_heap(address, size, use);
    return nullptr;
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
  /// The engine waits for a value there, so it has to be the newest, and each change a step.
  void note_waiting(Address address, std::size_t size);

  [[nodiscard]] AtomicHabits habits_of(Address atomic, std::size_t size) const {
    return AtomicHabits::in(usage_of(atomic).habits &
                            byte_mask(word_of(atomic), atomic, atomic + size));
  }
  AtomicHabits note_habits(Address atomic, std::size_t size, AtomicHabits habits) {
    return assumptions_.note_habits(usage_of(atomic),
                                    byte_mask(word_of(atomic), atomic, atomic + size), habits);
  }
  /// In a program, an atomic or a lock commutes with everything until two of its uses race.
  [[nodiscard]] bool is_uncontended(const WordUsage& usage, Word mask) const {
    return program_.mixes_accesses &&
           (usage.habits & mask & AtomicHabits::contended * each_byte) == 0;
  }
  [[nodiscard]] bool is_uncontended(Address lock) const {
    return program_.mixes_accesses && in_heap(lock) && is_uncontended(usage_of(lock), ~Word{0});
  }
  /// These two come before the operation acquires anything.
  void check_for_contention(const Block& block, Address atomic, std::size_t size, bool writes);
  void check_for_contention(Address lock);
  void note_contention(Address object, std::size_t size);

  /// Checks an atomic access against the plain ones.
  void check_atomic(const Block* block, Address address, std::size_t size, bool writes,
                    Timing timing);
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
  [[gnu::always_inline]] Block* access_heap(Address address, std::size_t size, Use use) {
    Block* const block = heap_.find(address);
    const bool is_usual = block != nullptr && block->has_in_use(address, size) && size != 0 &&
                          !is_watched_ && !execution_.is_peeking();
    if (!is_usual && !look_closely(address, size, use)) [[unlikely]]
      return nullptr;
    if (use == Use::write) heap_.before_write(*block, address, size);
    else if (use == Use::read) note_use_of_value(*block, address, size);
    const bool is_own = heap_.is_unshared_local(*block);
    touched_shared_memory_ |= !is_own;
    if (!is_own || checks_every_access_) check_for_races(*block, address, size, use == Use::write);
    return block;
  }
  [[gnu::always_inline]] void note_use_of_value(const Block& block, Address address,
                                                std::size_t size) {
    for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
      WordUsage& usage = assumptions_.word(block.usage_at(word));
      if (size >= word_size && usage.write_only == 0) [[likely]]
        continue;
      const Word mask = byte_mask(word, address, end);
      assumptions_.note_reading(usage, mask);
      // The fourth and the sixth byte of an address are the least likely to be left over.
      if (size < word_size && (mask & 0x0000'ff00'ff00'0000) != 0 &&
          heap_.find(without_tag(*at(word))) != nullptr) [[unlikely]]
        assumptions_.note_escape("");
    }
  }
  /// For a peek, a bad access and a traced run. Returns whether the access counts.
  bool look_closely(Address address, std::size_t size, Use use);
  void check_for_races(Block& block, Address address, std::size_t size, bool writes);
  [[nodiscard]] WordUsage& usage_of(Address address) const {
    const Block* const block = heap_.find(address);
    return block != nullptr ? assumptions_.word(block->usage_at(address))
                            : assumptions_.stack_word();
  }
  void require_filling(const Block& block, Address word);
  void check_every_word(Block& block, Address address, std::size_t size, bool writes);
  bool is_unprotected(const Block& block, Address word, Word mask, bool writes);
  void access_outside_heap(Address address, std::size_t size, Use use);
  void require_on_a_stack(Address address);
  void narrow_lockset(WordUsage& usage, Word mask, bool writes);
  void note_touch(Address word, bool writes, bool is_leading);
  void check_word(Address word, Word mask, bool writes, std::uint32_t word_of_class);
  [[nodiscard]] bool is_leading() { return execution_.trailing() == nullptr; }
  void trail(Address word, Word mask, bool writes);
  void trail(const Block& block);
  void forget(Address start, std::size_t size);
  [[noreturn]] void report_race(Address word);
  [[noreturn]] void report_unordered_end(bool is_local, Address word);

  const Program& program_;
  Execution& execution_;
  Threads& threads_;
  Heap& heap_;
  RaceDetector& races_;
  Assumptions& assumptions_;

  bool checks_every_access_ = false;
  bool is_watched_ = false; // a trace or the audit wants to hear of accesses
  bool watches_stacks_ = false;
  bool touched_shared_memory_ = false;
  bool has_left_a_mark_ = false;
  Footprint footprint_;
};

} // namespace ctlpool::engine::cached
