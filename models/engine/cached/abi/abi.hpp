#pragma once

#include <cstddef>
#include <cstdint>
#include <typeinfo>

// All that instrumented code and the cached engine share. The pass emits calls to some of these
// functions, and a shim calls the rest. A function named ctlpool_sched_* may switch threads.
namespace ctlpool::engine::cached {

/// What the pass knows about one call that may reach the scheduler. The byte size of each live
/// stack object follows in memory, as 32 bits.
struct CallSite {
  std::uint32_t value_count;
  std::uint32_t object_count;
  std::uint32_t calls_opaque_code;
};

/// One function's entry in the chain that says what a stopped thread can still use. Its live
/// values follow in memory, a word each, and then the addresses of its live stack objects.
struct Frame {
  const Frame* caller;
  const CallSite* site;
};

enum class AtomicKind : std::uint8_t {
  load,
  store,
  exchange,
  compare_exchange,
  add,
  bit_and,
  bit_or,
  bit_xor,
};

/// Describes an atomic instruction. It travels as one 64-bit integer.
struct AtomicAccess {
  AtomicKind kind;
  std::uint8_t size;
  bool acquires;
  bool releases;
  bool acquires_on_failure;
  bool sequentially_consistent;
  bool blind; // the program learns nothing from the old value
  bool unused;
};
static_assert(sizeof(AtomicAccess) == sizeof(std::uint64_t));

/// The ways in which a wait can end, as bits.
enum WakeReason : std::uint8_t { woken_by_notify = 1, woken_by_time_out = 2, woken_by_flag = 4 };

} // namespace ctlpool::engine::cached

extern "C" {

extern const ctlpool::engine::cached::Frame* ctlpool_top_frame;
extern void* ctlpool_exception_in_flight; // null whenever a thread stops

// ---- Emitted by the pass

void ctlpool_read(const void* address, std::size_t size) noexcept;
void ctlpool_write(void* address, std::size_t size) noexcept;
/// A read whose value only flows back into the same place, as in `++counter`.
void ctlpool_accumulate(void* address, std::size_t size) noexcept;
/// Whether anything but such an accumulation ever reads this place.
bool ctlpool_is_observed(const void* address) noexcept;
/// A read of which the program learns nothing if `blind`.
void ctlpool_read_unless_blind(const void* address, std::size_t size, bool blind) noexcept;
/// Comes before a call to code that the pass did not see, which may write any heap block.
void ctlpool_before_opaque_call() noexcept;
/// The same, for the parts of the C++ runtime that write only to exceptions.
void ctlpool_before_exception_call() noexcept;
/// Throws without the unwinder: the exception goes into ctlpool_exception_in_flight, which the
/// caller, and each caller above it, looks at on return.
void ctlpool_throw(void* object, std::type_info* type, void (*destroy)(void*)) noexcept;
/// Whether `catch (type)` takes the exception; null stands for `catch (...)`.
bool ctlpool_catches(void* exception, const std::type_info* type) noexcept;
void* ctlpool_allocate(std::size_t size, std::size_t alignment) noexcept;
void ctlpool_free(void* address) noexcept;
/// Performs the operation, and returns the old value.
std::uint64_t ctlpool_sched_atomic(void* address, std::uint64_t operand, std::uint64_t expected,
                                   std::uint64_t access) noexcept;

// ---- For shims. A mutex is 8 zeroed bytes; a condition or a group is any byte of its own.

/// Blocks until the atomic holds `value`. The caller's next atomic operation follows at once.
void ctlpool_sched_await(const void* address, std::size_t size, std::uint64_t value) noexcept;
void ctlpool_sched_lock(void* mutex, bool recursive) noexcept;
bool ctlpool_sched_try_lock(void* mutex, bool recursive) noexcept;
void ctlpool_sched_unlock(void* mutex) noexcept;
/// Also ends if the byte at `flag`, unless that is null, is or becomes nonzero.
ctlpool::engine::cached::WakeReason ctlpool_sched_wait(const void* condition, void* mutex,
                                                       bool timed, const void* flag) noexcept;
void ctlpool_sched_notify(const void* condition, bool all) noexcept;
void ctlpool_sched_spawn(void (*body)(void*), void* argument, const void* group) noexcept;
/// Blocks until every thread of the group has ended.
void ctlpool_sched_join(const void* group) noexcept;
void ctlpool_sched_rest() noexcept;
/// Fails the run if a thread of the group is still alive.
void ctlpool_retire_group(const void* group) noexcept;
const void* ctlpool_current_group() noexcept;
/// One pointer for each thread.
void* ctlpool_thread_value() noexcept;
void ctlpool_set_thread_value(void* value) noexcept;
void ctlpool_set_scaffolding(bool on) noexcept;
/// A number that differs from every other and that the search renames, like an address.
std::uint64_t ctlpool_fresh_name() noexcept;
/// Reads without a step and without a trace.
bool ctlpool_peek_flag(const void* flag) noexcept;
}
