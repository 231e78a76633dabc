#include "program/runtime/deadlines.hpp"
#include "program/runtime/mutex.hpp"

using namespace ctlpool::runtime;

namespace {

void require_alive(const Condition* condition) {
  condition->life.require_unless_static("a condition variable");
}

int notify(const Condition* condition, bool all) {
  require_alive(condition);
  ctlpool_sched_notify(condition, all);
  return 0;
}

/// The condition may be destroyed as soon as this thread is notified, so it is not read again.
int wait(const Condition* condition, Mutex* mutex, clockid_t clock, const timespec* deadline) {
  require_alive(condition);
  mutex->require_alive();
  if (!mutex->note_giving_up()) return EPERM;
  ++mutex->waiters;
  const bool was_woken = wait_until(condition, mutex, clock, deadline);
  --mutex->waiters;
  mutex->note_taken();
  return was_woken ? 0 : ETIMEDOUT;
}

} // namespace

extern "C" {

int model_pthread_condattr_init(Attributes* clock) { return clock->init(CLOCK_REALTIME); }
int model_pthread_condattr_destroy(Attributes* clock) { return clock->destroy(); }
int model_pthread_condattr_setclock(Attributes* clock, clockid_t wanted) {
  static_assert(CLOCK_REALTIME == 0 && CLOCK_MONOTONIC == 1);
  return clock->set(wanted, CLOCK_MONOTONIC);
}
int model_pthread_condattr_getclock(const Attributes* clock, clockid_t* found) {
  return clock->get(found);
}
int model_pthread_condattr_setpshared(Attributes* clock, int shared) {
  return clock->ignore(shared, PTHREAD_PROCESS_SHARED);
}

int model_pthread_cond_init(Condition* condition, const Attributes* clock) {
  condition->life.begin("a condition variable");
  condition->clock = CLOCK_REALTIME;
  if (clock != nullptr) clock->get(&condition->clock);
  return 0;
}

int model_pthread_cond_destroy(Condition* condition) {
  require_alive(condition);
  if (ctlpool_has_waiters(condition))
    ctlpool_misused("a condition variable is destroyed while a thread waits on it");
  condition->life.end();
  return 0;
}

/// For include/condition_variable.
Mutex* ctlpool_new_unowned_mutex() noexcept {
  ctlpool_set_collectable(true);
  void* const block = ctlpool_allocate(sizeof(pthread_mutex_t), alignof(Mutex));
  ctlpool_set_collectable(false);
  auto* const mutex = static_cast<Mutex*>(block);
  mutex->standard = Standard::cpp;
  return mutex;
}

int model_pthread_cond_signal(Condition* condition) { return notify(condition, false); }
int model_pthread_cond_broadcast(Condition* condition) { return notify(condition, true); }

int model_pthread_cond_wait(Condition* condition, Mutex* mutex) {
  return wait(condition, mutex, CLOCK_REALTIME, nullptr);
}

int model_pthread_cond_clockwait(Condition* condition, Mutex* mutex, clockid_t clock,
                                 const timespec* deadline) {
  if (!can_time_a_wait(clock)) return EINVAL;
  // See Validates::never.
  if (mutex->standard != Standard::cpp && !is_valid_deadline(*deadline)) return EINVAL;
  return wait(condition, mutex, clock, deadline);
}

int model_pthread_cond_timedwait(Condition* condition, Mutex* mutex, const timespec* deadline) {
  require_alive(condition);
  return model_pthread_cond_clockwait(condition, mutex, condition->clock, deadline);
}
}
