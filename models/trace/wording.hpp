#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

// Puts the events of a run into words. All of it comes from function names, operations and values.
namespace ctlpool::trace {

/// A step that is being worded, with what only the tracer knows about it.
struct Moment {
  TraceStep step;
  std::optional<engine::Operation> operation{}; // none for a call, a note or a plain access
  std::uintptr_t object = 0;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  std::string callee{}; // what the innermost frame called, in the shim or the standard library
  std::string spawned = "a thread";
  std::string value{}; // `after`, in words
  bool reads_queue = false;
  bool changes_queue = false;

  [[nodiscard]] bool is(engine::Operation wanted) const { return operation == wanted; }
  [[nodiscard]] bool changes_atomic() const {
    return (is(engine::Operation::store) || is(engine::Operation::update)) && before != after;
  }
};

/// "waits for a lock", "frees it"
std::string words_for(engine::Doing doing);

/// "RUNNING/2"
std::string describe(Ctl ctl);

/// Names objects, and gives each step the words that would fit any program (wording.cpp).
void word_plainly(std::span<Moment> moments, std::uintptr_t ctl_address);
/// Says what a thread that is stuck waits for, or what locks a racing access was under.
void word_plainly(Participant& party, std::span<const Moment> moments);

/// Adds who holds the lock that the party waits for, and shows the steps that took its locks.
void word_holder(Participant& party, const std::string& holder, std::span<Moment> moments);

/// These two replace plain words by the pool's terms (pool_wording.cpp).
void word_in_pool_terms(std::span<Moment> moments);
void word_in_pool_terms(Participant& party);

/// Marks each read whose object another thread changed before the reader next acted
/// (staleness.cpp).
void mark_stale_reads(std::span<Moment> moments);

} // namespace ctlpool::trace
