// Stands in for libstdc++'s header of this name, and builds on the runtime's POSIX semaphore.
#pragma once
#pragma GCC system_header

#include <bits/atomic_base.h>
#include <bits/chrono.h>
#include <bits/this_thread_sleep.h>

#include <exception>
#include <semaphore.h>

namespace std {

struct __semaphore_impl {
  static constexpr ptrdiff_t _S_max = __INT_MAX__;

  explicit __semaphore_impl(ptrdiff_t __count) noexcept { sem_init(&_M_posix, 0, __count); }

  void _M_acquire() noexcept { sem_wait(&_M_posix); }
  bool _M_try_acquire() noexcept { return sem_trywait(&_M_posix) == 0; }
  void _M_release(ptrdiff_t __count) noexcept {
    for (; __count > 0; --__count) sem_post(&_M_posix);
  }

  // The runtime asks only whether a deadline is past, ahead, or too far ahead ever to come.
  template <class _Duration> bool _M_try_acquire_for(const _Duration& __time) noexcept {
    const timespec __deadline{chrono::ceil<chrono::seconds>(__time).count(), 0};
    return sem_timedwait(&_M_posix, &__deadline) == 0;
  }
  template <class _TimePoint> bool _M_try_acquire_until(const _TimePoint& __time) noexcept {
    return _M_try_acquire_for(__time.time_since_epoch());
  }

private:
  sem_t _M_posix;
};

} // namespace std
