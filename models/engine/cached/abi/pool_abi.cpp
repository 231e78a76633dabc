#include "engine/cached/abi/pool_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
extern "C" {

WakeReason ctlpool_sched_park(const void* condition, void* mutex, bool timed,
                              const void* flag) noexcept {
  return Machine::active().conditions.wait({address_of(condition), address_of(mutex),
                                            address_of(flag), timed, /*may_end_spuriously=*/false});
}

void* ctlpool_own_word(unsigned index) noexcept {
  return at(Machine::active().threads.self().own_words[index]);
}
void ctlpool_set_own_word(unsigned index, void* value) noexcept {
  Machine::active().threads.self().own_words[index] = address_of(value);
}
std::uint8_t ctlpool_peek_byte(const void* byte) noexcept {
  return *static_cast<const std::uint8_t*>(byte);
}

void ctlpool_begin_visit(Visits* visits) noexcept { Machine::active().visitors.begin(*visits); }
void ctlpool_sched_end_visit(Visits* visits) noexcept { Machine::active().visitors.end(*visits); }
void ctlpool_sched_await_visits(Visits* visits) noexcept {
  Machine::active().visitors.await(*visits);
}
}
} // namespace ctlpool::engine::cached
