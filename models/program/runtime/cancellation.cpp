// pthread_cancel is not modelled, so all that is left of cancellation is each thread's switch.

#include <pthread.h>

#include <cerrno>

namespace {

thread_local int cancel_state = PTHREAD_CANCEL_ENABLE;

} // namespace

extern "C" int model_pthread_setcancelstate(int state, int* before) {
  if (state != PTHREAD_CANCEL_ENABLE && state != PTHREAD_CANCEL_DISABLE) return EINVAL;
  if (before != nullptr) *before = cancel_state;
  cancel_state = state;
  return 0;
}
