#include "engine/cached/abi/time_abi.hpp"

#include <bit>

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
namespace {

/// For a call that is no operation, but that depends on the readings so far or adds to them.
Clock& shared_clock() {
  Machine::active().memory.accesses.touch_shared_state();
  return Machine::active().clock;
}

} // namespace

extern "C" {

std::int64_t ctlpool_sched_read_clock() noexcept {
  return static_cast<std::int64_t>(Machine::active().clock.read(true));
}
std::int64_t ctlpool_sched_read_settable_clock() noexcept {
  return static_cast<std::int64_t>(Machine::active().clock.read_settable());
}
std::int64_t ctlpool_time_unknown() noexcept {
  return static_cast<std::int64_t>(shared_clock().unknown_time());
}
std::int64_t ctlpool_sched_start_wait() noexcept {
  return static_cast<std::int64_t>(shared_clock().start_wait());
}
std::int64_t ctlpool_sched_read_clock_after_wait() noexcept {
  return static_cast<std::int64_t>(Machine::active().clock.read(false));
}
void ctlpool_sched_end_wait(bool is_tracked_sleep) noexcept {
  shared_clock().end_wait(is_tracked_sleep);
}
void ctlpool_time_pass(std::int64_t deadline) noexcept { shared_clock().pass(deadline); }
void ctlpool_time_add_uptime(std::int64_t duration) noexcept {
  shared_clock().add_uptime(duration);
}
bool ctlpool_time_is_box(std::int64_t number) noexcept {
  return Machine::active().clock.is_box(number);
}
std::int64_t ctlpool_time_constant_part(std::int64_t number) noexcept {
  return Machine::active().clock.constant_part(number);
}
void ctlpool_time_require_bytes(const void* start, std::size_t size) noexcept {
  Machine::active().clock.require_bytes(start, size);
}
void ctlpool_sched_calculate() noexcept { Machine::active().clock.before_calculation(); }
std::uint64_t ctlpool_time_calculate(std::uint32_t instruction, std::uint64_t left,
                                     std::uint64_t right, std::uint64_t plain_result) noexcept {
  return shared_clock().calculate(std::bit_cast<BoxedInstruction>(instruction), left, right,
                                  plain_result);
}
void ctlpool_time_require_number(std::uint64_t number, std::uint32_t format,
                                 const void* stream) noexcept {
  if (stream == nullptr || in_model(address_of(stream)))
    Machine::active().clock.require_number(number, static_cast<NumberFormat>(format));
}
void ctlpool_time_note_plain(std::uint64_t number) noexcept {
  Machine::active().clock.note_plain(number);
}
void ctlpool_time_note_read(const void* start, std::size_t size) noexcept {
  Machine::active().clock.bytes().note_read(address_of(start), size);
}
void ctlpool_time_before_write(const void* start, std::size_t size) noexcept {
  Machine::active().clock.bytes().before_write(address_of(start), size);
}
void ctlpool_time_after_write(const void* start, std::size_t size) noexcept {
  Machine::active().clock.bytes().after_write(address_of(start), size);
}
}
} // namespace ctlpool::engine::cached
