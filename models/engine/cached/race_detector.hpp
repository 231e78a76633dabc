#pragma once

#include <functional>
#include <span>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/undo_log.hpp"

namespace ctlpool::engine::cached {

struct Stretch {
  Address start;
  std::size_t size;
  Word name; // of its first byte, whatever its address
};

/// Happens-before along the current schedule, kept in Relacy's vector clocks. None of it is part
/// of the state, and all of it is undone by backtracking.
class RaceDetector {
public:
  /// How many thread slots the clocks have.
  [[nodiscard]] virtual int width() const = 0;

  /// Comes before a thread's first operation in a step.
  virtual void begin_step(int thread) = 0;
  /// Memory that has just been allocated has no past.
  virtual void forget(Address start, std::size_t size) = 0;

  virtual void acquire(int thread, Address object) = 0;
  virtual void release(int thread, Address object) = 0;
  /// A plain atomic store ends the release sequence of the stores before it.
  virtual void clear_releases(Address object) = 0;
  virtual void fork(int parent, int child) = 0;
  /// Whether all that the other threads ever did happens before this thread's next operation.
  [[nodiscard]] virtual bool follows_everything(int thread) const = 0;

  /// Notes an access to the bytes of `mask` in one word. Returns false if it races.
  virtual bool access(int thread, Address word, Word mask, bool writes) = 0;
  /// Checks the end of a word's life as a write.
  virtual bool release_memory(int thread, Address word) = 0;

  // ---- For programs that mix atomic and plain accesses, or use weak orders

  /// Notes an atomic access. Returns false if it races with a plain one.
  virtual bool access_atomically(int thread, Address object, Word mask, bool writes) = 0;
  /// An atomic read that does not acquire, and a write that does not release. A fence may.
  virtual void read_weakly(int thread, Address object) = 0;
  virtual void write_weakly(int thread, Address object) = 0;
  virtual void fence(int thread, bool acquires, bool releases) = 0;
  /// Whether all that was ever done in the slot `other` happens before this thread's next
  /// operation.
  [[nodiscard]] virtual bool follows(int thread, int other) const = 0;
  /// Hashes the accesses to `memory` that some thread is not ordered after, and for each the
  /// threads and objects that are. Threads go by their places in the list.
  [[nodiscard]] virtual Word history(std::span<const int> threads,
                                     std::span<const Stretch> memory) const = 0;

protected:
  RaceDetector() = default;
  ~RaceDetector() = default;
};

inline constexpr int few_threads = 8;

/// Runs `search` as the first thread of a Relacy test, whose other threads lend their clocks.
void run_inside_relacy(bool many_threads, UndoLog& undo,
                       const std::function<void(RaceDetector&)>& search);

} // namespace ctlpool::engine::cached
