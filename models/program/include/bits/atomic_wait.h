// Stands in for libstdc++'s header of this name. That one spins, and shares a table among atomics
// by their addresses; this one does only what the standard promises.
#pragma once
#pragma GCC system_header

#include <bits/functional_hash.h>
#include <bits/std_mutex.h>
#include <ext/numeric_traits.h>

#include <cerrno>
#include <climits>
#include <unistd.h>

#define _GLIBCXX_ATOMIC_WAIT_H 1
#define __cpp_lib_atomic_wait 201907L

extern "C" bool ctlpool_sched_sleep_on(const void*, std::size_t, unsigned long, bool) noexcept;
extern "C" void ctlpool_sched_wake_sleepers(const void*, bool) noexcept;

namespace std {
namespace __detail {

using __platform_wait_t = int;
inline void __thread_relax() noexcept {}

template <class _Tp> unsigned long __bits_of(const _Tp& __value) noexcept {
  static_assert(sizeof(_Tp) <= 8, "the checker cannot model an atomic of more than 8 bytes");
  unsigned long __bits = 0;
  __builtin_memcpy(&__bits, __builtin_addressof(__value), sizeof(_Tp));
  // Padding is no uninitialised value, and the checker takes all that assembly gives for defined.
  if (!__has_unique_object_representations(_Tp)) __asm__("" : "+r"(__bits));
  return __bits;
}

} // namespace __detail

template <class _Tp, class _Load>
void __atomic_wait_address_v(const _Tp* __address, _Tp __old, _Load __load) noexcept {
  const unsigned long __bits = __detail::__bits_of(__old);
  while (__detail::__bits_of<_Tp>(__load()) == __bits)
    ctlpool_sched_sleep_on(__address, sizeof(_Tp), __bits, false);
}

template <class _Tp> void __atomic_notify_address(const _Tp* __address, bool __all) noexcept {
  ctlpool_sched_wake_sleepers(__address, __all);
}

} // namespace std
