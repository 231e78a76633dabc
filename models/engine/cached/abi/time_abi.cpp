#include "engine/cached/abi/time_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
extern "C" {

void ctlpool_sched_pass_time(void* clock) noexcept {
  Machine::active().clock.pass_time(address_of(clock));
}
std::uint64_t ctlpool_sched_read_clock(void* clock) noexcept {
  return Machine::active().clock.read(address_of(clock));
}
}
} // namespace ctlpool::engine::cached
