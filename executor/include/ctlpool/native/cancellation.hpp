#pragma once

#include <pthread.h>

namespace ctlpool::native {

/// While one exists, pthread_cancel does not unwind the calling thread. The request waits.
class NoCancellation {
public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation() { pthread_setcancelstate(before_, &before_); }

private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

} // namespace ctlpool::native
