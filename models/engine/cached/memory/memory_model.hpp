#pragma once

#include <array>

#include "engine/cached/base/operands.hpp"
#include "engine/cached/memory/race_detector.hpp"

namespace ctlpool::engine::cached {

/// What atomic operations read and write, and what they order. Every load reads the latest store,
/// and happens-before follows the real orders and fences, as C++ defines them.
class MemoryModel {
public:
  /// What a thread's weak operations have left for its fences, and the reverse.
  struct Fences {
    VectorClock unacquired; // what the next acquire fence will learn
    VectorClock released;   // what the last release fence knew
  };

  MemoryModel(VectorClocks& clocks, RaceDetector& races) : clocks_(clocks), races_(races) {}

  /// The value that an update would read.
  [[nodiscard]] static Word latest(Address atomic, std::size_t size) {
    return read_bytes(atomic, size);
  }

  /// The caller has made sure that the bytes are alive, and saved those that will be written.
  Word load(int thread, Address atomic, std::size_t size, MemoryOrder order);
  void store(int thread, Address atomic, std::size_t size, Word value, MemoryOrder order);
  /// Replaces the latest value.
  void update(int thread, Address atomic, std::size_t size, Word value, MemoryOrder order);
  void fence(int thread, MemoryOrder order);

  /// For locks, and for the ends of threads.
  void acquire(int thread, Address object) { read(thread, object, MemoryOrder::acquire); }
  void release(int thread, Address object) { write(thread, object, MemoryOrder::release); }
  void fork(int parent, int child);

  [[nodiscard]] const Fences& fences_of(int thread) const { return fences_[thread]; }

private:
  void read(int thread, Address object, MemoryOrder order);
  void write(int thread, Address object, MemoryOrder order);

  VectorClocks& clocks_;
  RaceDetector& races_;
  std::array<Fences, max_threads> fences_{};
};

} // namespace ctlpool::engine::cached
