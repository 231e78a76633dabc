#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/object_names.hpp"
#include "trace/trace.hpp"

// Puts the events of a run into words. All of it comes from function names, operations and values.
namespace ctlpool::trace {

/// A step that is being worded, with what only the tracer knows about it.
struct Moment {
  TraceStep step;
  std::uintptr_t object = 0;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  std::string callee{}; // what the innermost frame called, in the shim or the standard library
  std::vector<support::ObjectName> given{}; // to that call
  bool is_on_ctl = false;
  std::string other_pool{}; // whose ctl that is, unless the trace's columns show that pool
  const engine::Party* access = nullptr; // for one side of a race
  std::string variable{};  // the object's, as the source spells it; empty if it is not known
  std::string new_tasks{}; // " task-2", if its thread has made that since its last operation
  std::optional<engine::Lag> lag{};
  std::optional<std::size_t> event{}; // its place among the engine's events
  std::string spawned = "a thread";
  std::string value{}; // `after`, in words
  bool reads_queue = false;
  bool changes_queue = false;

  [[nodiscard]] bool is(StepKind wanted) const { return step.is(wanted); }
  /// Line 0 is code that the compiler wrote, such as that for the destructors of globals.
  [[nodiscard]] bool has_line() const {
    return !step.frames.empty() && step.frames.back().line != 0;
  }
  [[nodiscard]] bool is_on_interrupt_flag() const {
    return callee == "interrupt" || callee == "interrupted" || callee == "is_interrupted";
  }
  [[nodiscard]] bool changes_atomic() const {
    return (is(engine::Operation::store) || is(engine::Operation::update)) && before != after;
  }
};

/// "waits for a lock", "frees it"
std::string words_for(engine::Doing doing);

/// "writes count", or else "writes it" (naming.cpp).
std::string words_for_access(engine::Doing doing, std::span<const support::ObjectName> given);

/// "RUNNING/2"
std::string describe(Ctl ctl);

/// Gives each atomic, lock and condition one name for the whole run (naming.cpp).
void name_objects(std::span<Moment> moments);
/// The name for the only object of that kind that a call is given. Empty if there is none,
/// or if it says no more than the kind.
std::string only_name(std::span<const support::ObjectName> given, support::ObjectKind kind);

/// Names objects, and gives each step the words that would fit any program (wording.cpp).
void word_plainly(std::span<Moment> moments);
/// Says what a thread that is stuck waits for, or what locks a racing access was under.
std::string word_part(const engine::Party& party, std::span<const support::ObjectName> given,
                      std::span<const Moment> moments);

/// Adds who holds the lock that the party waits for, and shows the steps that took its locks.
void word_holder(Participant& party, engine::Doing doing, const std::string& holder,
                 std::span<Moment> moments);

/// These two replace plain words by the pool's terms (pool_wording.cpp).
void word_in_pool_terms(std::span<Moment> moments);
void word_in_pool_terms(Participant& party, engine::Doing doing);

/// Adds a step for each call that a program makes of an executor or a future (pool_calls.cpp).
std::vector<Moment> with_calls_of_the_library(std::vector<Moment> moments);

/// Marks each read whose object another thread changed before the reader next acted
/// (staleness.cpp).
void mark_stale_reads(std::span<Moment> moments);
/// Marks each atomic operation that did not work on the newest store (staleness.cpp).
void mark_older_stores(std::span<Moment> moments);

} // namespace ctlpool::trace
