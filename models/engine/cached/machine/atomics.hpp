#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// Atomic operations: which of them are steps. The memory model says what they read and order.
class Atomics : Part {
public:
  using Part::Part;

  /// `is_early`: the step starts with a load that is taken before its time.
  void begin_step(bool is_early) { loads_early_ = is_early; }

  /// Returns the old value.
  Word perform(const AtomicUse& use);
  void fence(MemoryOrder order) { memory_.model.fence(threads_.current(), order); }
  void await(const ValueTest& test);

private:
  /// Whether the order of an operation among other threads' operations can matter.
  enum class Exposure : std::uint8_t { private_to_thread, unobserved, early, shared };

  static Accesses::Timing timing_of(Exposure exposure);
  Exposure exposure_of(Address atomic, AtomicAccess access);
  void apply(const AtomicUse& use, Block* block, Word old, bool writes, Exposure exposure);

  bool loads_early_ = false;
};

} // namespace ctlpool::engine::cached
