// What <barrier> asks of runtime/barriers.cpp.
#pragma once
#pragma GCC system_header

#include <cstddef>

struct ctlpool_barrier_phase;

struct ctlpool_barrier {
  void (*complete)(ctlpool_barrier*); // null if there is no completion function
  ctlpool_barrier_phase* phase;
  std::ptrdiff_t expected;
};

extern "C" {
void ctlpool_barrier_start(ctlpool_barrier*, std::ptrdiff_t) noexcept;
const ctlpool_barrier_phase* ctlpool_barrier_arrive(ctlpool_barrier*, std::ptrdiff_t) noexcept;
void ctlpool_barrier_arrive_and_drop(ctlpool_barrier*) noexcept;
void ctlpool_barrier_arrive_and_wait(ctlpool_barrier*) noexcept;
void ctlpool_barrier_wait(const ctlpool_barrier*, const ctlpool_barrier_phase*) noexcept;
}
