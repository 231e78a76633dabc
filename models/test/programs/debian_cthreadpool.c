// Drivers for Debian's cthreadpool-dev, which ships its source.
// sources: /usr/share/cthreadpool/thpool.c
// flags: -I/usr/include/cthreadpool

#include <thpool.h>

#include "cases.h"

static void count(void* counter) { ++*(int*)counter; }

// thpool_init() polls its count of threads, a volatile int, without the lock.
CASE(one_thread) {                // no-data-race
  thpool_destroy(thpool_init(1)); // here
}

// bsem_reset() initialises a mutex and a condition that are still alive.
CASE(destroy_initialises_again) { // no-crash --allocation-failures never
  // says: a mutex is initialised again
  thpool_destroy(thpool_init(0)); // here
}

CASE(no_threads) { // verified --allocation-failures never
  static int ran;
  static threadpool pool;
  pool = thpool_init(0);
  thpool_add_work(pool, count, &ran);
  assert(ran == 0);
}
