// pthread_once, on which call_once is built, and the guards of local statics.

#include "program/runtime/runtime.hpp"

namespace {

/// One byte that lets one thread at a time try to initialise something, until one succeeds.
class Once {
public:
  bool enter() {
    for (;;) {
      std::uint8_t seen = idle;
      if (__atomic_compare_exchange_n(&state_, &seen, running, false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST))
        return true;
      if (seen == done) return false;
      if (seen != running) ctlpool_misused("a once flag is used, and was never initialised");
      ctlpool_sched_sleep_on(&state_, 1, running, false);
    }
  }

  void leave(bool succeeded) {
    __atomic_store_n(&state_, succeeded ? done : idle, __ATOMIC_SEQ_CST);
    ctlpool_sched_wake_sleepers(&state_, true);
  }

private:
  static constexpr std::uint8_t idle = 0;
  static constexpr std::uint8_t running = 1;
  static constexpr std::uint8_t done = 2;
  std::uint8_t state_;
};

/// The guard of a local static. The compiler's own test of the first byte never succeeds.
struct Guard {
  std::uint8_t shortcut;
  Once once;
};

} // namespace

extern "C" {

int model_pthread_once(Once* once, void (*initialise)()) {
  if (!once->enter()) return 0;
  try {
    initialise();
  } catch (...) {
    once->leave(false);
    throw;
  }
  once->leave(true);
  return 0;
}

int model___cxa_guard_acquire(Guard* guard) { return guard->once.enter() ? 1 : 0; }
void model___cxa_guard_release(Guard* guard) { guard->once.leave(true); }
void model___cxa_guard_abort(Guard* guard) { guard->once.leave(false); }
}
