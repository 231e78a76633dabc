// sem_t, and the C++ semaphores and latches that include/ builds.

#include <semaphore.h>

#include <climits>
#include <cstddef>

#include "program/runtime/deadlines.hpp"
#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"

using namespace ctlpool::runtime;

namespace {

/// Posts only release and waits only acquire, so two posters or two waiters stay unordered.
struct Semaphore {
  std::uint64_t state;
  AnchoredLife life;

  static constexpr std::uint64_t state_for(std::uint32_t count) {
    return in_half(Half::low, count) + in_half(Half::high, count > 0 ? 1 : 0);
  }
  static constexpr std::uint32_t count_in(std::uint64_t state) { return half_of(Half::low, state); }

  void require_alive() const { life.require("a semaphore"); }

  bool take(Reveals reveals) {
    for (std::uint64_t seen = state_for(1); count_in(seen) > 0;) {
      if (compare_exchange(&state, seen, state_for(count_in(seen) - 1), Order::acquire, reveals))
        return true;
    }
    return false;
  }

  void wait() {
    do await(&state, Half::high, 1);
    while (!take(Reveals::nothing));
  }

  /// False if the count would pass `most`. A waiter may destroy the semaphore once it has risen.
  bool give(std::size_t amount, std::size_t most) {
    require_alive();
    for (std::uint64_t seen = state_for(0); count_in(seen) + amount <= most;) {
      if (compare_exchange(&state, seen, state_for(count_in(seen) + amount), Order::release))
        return true;
    }
    return false;
  }
};
static_assert(sizeof(Semaphore) <= sizeof(sem_t));

} // namespace

extern "C" {

int model_sem_init(Semaphore* semaphore, int /*shared*/, unsigned count) {
  if (count > SEM_VALUE_MAX) return fail_with(EINVAL);
  semaphore->life.begin("a semaphore");
  semaphore->state = Semaphore::state_for(count);
  return 0;
}

/// A thread that is blocked on it has read its life, and races with this.
int model_sem_destroy(Semaphore* semaphore) {
  semaphore->require_alive();
  semaphore->life.end();
  return 0;
}

int model_sem_wait(Semaphore* semaphore) {
  semaphore->require_alive();
  semaphore->wait();
  return 0;
}

int model_sem_trywait(Semaphore* semaphore) {
  semaphore->require_alive();
  return semaphore->take(Reveals::outcome) ? 0 : fail_with(EAGAIN);
}

int model_sem_clockwait(Semaphore* semaphore, clockid_t clock, const timespec* deadline) {
  if (!can_time_a_wait(clock)) return fail_with(EINVAL);
  semaphore->require_alive();
  const int error = acquire_until(
      clock, deadline, Validates::at_any_time, [=] { return semaphore->take(Reveals::outcome); },
      [=] { semaphore->wait(); });
  return error == 0 ? 0 : fail_with(error);
}

int model_sem_timedwait(Semaphore* semaphore, const timespec* deadline) {
  return model_sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

int model_sem_post(Semaphore* semaphore) {
  return semaphore->give(1, SEM_VALUE_MAX) ? 0 : fail_with(EOVERFLOW);
}

int model_sem_getvalue(Semaphore* semaphore, unsigned* count) {
  semaphore->require_alive();
  *count = Semaphore::count_in(fetch_add(&semaphore->state, 0, Order::relaxed, Reveals::outcome));
  return 0;
}

/// For include/latch. Returns the old count, from which only a misuse follows.
int ctlpool_count_down(int* count, int update) noexcept {
  return static_cast<int>(fetch_add(reinterpret_cast<std::uint32_t*>(count),
                                    -static_cast<std::uint32_t>(update), Order::release));
}

/// For include/semaphore.
void ctlpool_release_semaphore(Semaphore* semaphore, std::ptrdiff_t update,
                               std::ptrdiff_t most) noexcept {
  if (update < 0) ctlpool_misused("a semaphore is released by a negative number");
  if (!semaphore->give(update, most)) ctlpool_misused("a semaphore is released past its max()");
}
}
