// What lies behind cthreadpool's first two faults. Its volatile variables are made atomic here,
// which is what its author meant by them, and each init starts from a fresh object.
// flags: -I/usr/include/cthreadpool

#include <pthread.h>

#define pthread_mutex_init(mutex, kind) (*(mutex) = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER)
#define pthread_cond_init(condition, kind) (*(condition) = (pthread_cond_t)PTHREAD_COND_INITIALIZER)
#define volatile _Atomic
#include "/usr/share/cthreadpool/thpool.c"

#include "cases.h"

static void nothing(void* unused) {}

// The last worker lowers the count, and then unlocks a mutex in the pool that has been freed.
CASE(destroy_frees_too_early) {   // no-use-after-free
  thpool_destroy(thpool_init(1)); // here
}

// It reads the queue's length without the queue's lock.
CASE(wait_races) { // no-data-race
  static threadpool pool;
  pool = thpool_init(1);
  thpool_add_work(pool, nothing, NULL);
  thpool_wait(pool); // here
}

// The flag that keeps workers alive is a global.
CASE(destroy_stops_every_pool) { // no-deadlock
  threadpool pool = thpool_init(1);
  thpool_destroy(thpool_init(0));
  thpool_add_work(pool, nothing, NULL);
  thpool_wait(pool); // here
}
