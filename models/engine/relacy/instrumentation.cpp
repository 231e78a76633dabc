// The calls that clang's -fsanitize=thread puts into a model, in front of each load and store and
// in place of each atomic instruction. ThreadSanitizer's runtime is not linked: they go to Relacy.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "engine/relacy/library_atomics.hpp"
#include "engine/relacy/run.hpp"

namespace {

using ctlpool::engine::Doing;
using ctlpool::engine::relacy::note_access;
namespace library_atomic = ctlpool::engine::relacy::library_atomic;
using Order = std::memory_order; // clang passes the same numbers

// All fibers share one real thread and none is preempted here, so plain code is atomic enough.
template <class T, class Next> T update(T* address, Order order, Next next) {
  library_atomic::update({address, sizeof(T)}, order);
  const T before = *address;
  *address = static_cast<T>(next(before));
  return before;
}

template <class T> T load(const T* address, Order order) {
  library_atomic::load({address, sizeof(T)}, order);
  return *address;
}

template <class T> void store(T* address, T value, Order order) {
  library_atomic::store({address, sizeof(T)}, order);
  *address = value;
}

template <class T>
T compare_exchange(T* address, T expected, T desired, Order success, Order failure) {
  if (*address != expected) return load(address, failure);
  return update(address, success, [&](T /*old*/) { return desired; });
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PLAIN_ACCESSES(prefix, size)                                                               \
  void prefix##read##size(const void* address) { note_access({address, size}, Doing::reads); }     \
  void prefix##write##size(const void* address) { note_access({address, size}, Doing::writes); }

#define ATOMIC_UPDATE(bits, T, name, result)                                                       \
  T __tsan_atomic##bits##_##name(T* address, T value, Order order) {                               \
    return update(address, order, [&]([[maybe_unused]] T old) { return result; });                 \
  }

#define ATOMIC_OPERATIONS(bits, T)                                                                 \
  T __tsan_atomic##bits##_load(const T* address, Order order) { return load(address, order); }     \
  void __tsan_atomic##bits##_store(T* address, T value, Order order) {                             \
    store(address, value, order);                                                                  \
  }                                                                                                \
  T __tsan_atomic##bits##_compare_exchange_val(T* address, T expected, T desired, Order success,   \
                                               Order failure) {                                    \
    return compare_exchange(address, expected, desired, success, failure);                         \
  }                                                                                                \
  ATOMIC_UPDATE(bits, T, exchange, value)                                                          \
  ATOMIC_UPDATE(bits, T, fetch_add, old + value)                                                   \
  ATOMIC_UPDATE(bits, T, fetch_sub, old - value)                                                   \
  ATOMIC_UPDATE(bits, T, fetch_and, (old & value))                                                 \
  ATOMIC_UPDATE(bits, T, fetch_or, old | value)                                                    \
  ATOMIC_UPDATE(bits, T, fetch_xor, old ^ value)                                                   \
  ATOMIC_UPDATE(bits, T, fetch_nand, ~(old & value))
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

void __tsan_init() {}

PLAIN_ACCESSES(__tsan_, 1)
PLAIN_ACCESSES(__tsan_, 2)
PLAIN_ACCESSES(__tsan_, 4)
PLAIN_ACCESSES(__tsan_, 8)
PLAIN_ACCESSES(__tsan_, 16)
PLAIN_ACCESSES(__tsan_unaligned_, 2)
PLAIN_ACCESSES(__tsan_unaligned_, 4)
PLAIN_ACCESSES(__tsan_unaligned_, 8)
PLAIN_ACCESSES(__tsan_unaligned_, 16)

void __tsan_vptr_read(void* const* address) { __tsan_read8(address); }

// A destructor begins by storing its class's table, even where the object already has it.
void __tsan_vptr_update(void* const* address, const void* table) {
  if (*address != table) __tsan_write8(address);
}

void* __tsan_memset(void* target, int value, std::size_t size) {
  if (size != 0) note_access({target, size}, Doing::writes);
  return std::memset(target, value, size);
}

void* __tsan_memmove(void* target, const void* source, std::size_t size) {
  if (size == 0) return target;
  note_access({source, size}, Doing::reads);
  note_access({target, size}, Doing::writes);
  return std::memmove(target, source, size);
}

void* __tsan_memcpy(void* target, const void* source, std::size_t size) {
  return __tsan_memmove(target, source, size);
}

ATOMIC_OPERATIONS(8, std::uint8_t)
ATOMIC_OPERATIONS(16, std::uint16_t)
ATOMIC_OPERATIONS(32, std::uint32_t)
ATOMIC_OPERATIONS(64, std::uint64_t)

void __tsan_atomic_thread_fence(Order order) { library_atomic::fence(order); }
void __tsan_atomic_signal_fence(Order /*order*/) {}

} // extern "C"
