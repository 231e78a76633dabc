#pragma once

#include "engine/cached/machine/spin_rounds.hpp"
#include "engine/cached/machine/stale_accesses.hpp"

namespace ctlpool::engine::cached {

/// Atomic operations: which of them are steps. The memory model says what they order.
class Atomics : Part {
public:
  Atomics(const Surroundings& around, StaleAccesses& stale, SpinRounds& rounds)
      : Part(around), stale_(stale), rounds_(rounds) {}

  /// `is_early`: the step starts with a load that is taken before its time.
  void begin_step(bool is_early) {
    loads_early_ = is_early;
    loaded_count_ = 0;
  }

  /// Returns the old value.
  Word perform(const AtomicUse& use);
  void fence(MemoryOrder order);
  void await(const ValueTest& test);

private:
  /// Whether the order of an operation among other threads' operations can matter.
  enum class Exposure : std::uint8_t { private_to_thread, uncontended, unobserved, early, shared };

  static Accesses::Timing timing_of(Exposure exposure);
  Exposure exposure_of(Address atomic, AtomicAccess access);
  AtomicHabits learn_from(const AtomicUse& use, Exposure exposure);
  Mover mover_of(const AtomicUse& use, Exposure exposure, AtomicHabits habits);
  void apply(const AtomicUse& use, Block* block, MemoryModel::Access access, Word old,
             Exposure exposure);
  void report_lag(const MemoryModel::Access& access);
  void report(const AtomicUse& use, const MemoryModel::Access& access, Word old, Word after);

  StaleAccesses& stale_;
  SpinRounds& rounds_;
  bool loads_early_ = false;
  using Load = std::pair<Address, const CallSite*>;
  std::array<Load, 8> loaded_{}; // by this step, where they may be stale
  std::size_t loaded_count_ = 0;
};

} // namespace ctlpool::engine::cached
