// The operations of a generated program, as a user would write them.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
typedef pthread_t Thread;

// The model's shim calls these in a program that has a pool.
void ctlpool_begin_visit(void* visits);
void ctlpool_sched_end_visit(void* visits);
void ctlpool_sched_await_visits(void* visits);
static __attribute__((unused)) unsigned long visits[2];

// One copy of each keeps a build of many programs quick.
#define OPERATION static __attribute__((noinline, unused))
#define REGISTERS int r0 = 0, r1 = 0
#define CHECK(condition) assert(condition)

OPERATION void lock(Mutex* mutex) { pthread_mutex_lock(mutex); }
OPERATION int try_lock(Mutex* mutex) { return pthread_mutex_trylock(mutex) == 0; }
OPERATION void unlock(Mutex* mutex) { pthread_mutex_unlock(mutex); }
OPERATION void wait_on(Condition* condition, Mutex* mutex) { pthread_cond_wait(condition, mutex); }
OPERATION int times_out(Condition* condition, Mutex* mutex) {
  static const struct timespec deadline = {2000000000, 0};
  return pthread_cond_timedwait(condition, mutex, &deadline) != 0;
}
OPERATION void notify_one(Condition* condition) { pthread_cond_signal(condition); }
OPERATION void notify_all(Condition* condition) { pthread_cond_broadcast(condition); }
OPERATION void* allocate(size_t size) { return calloc(1, size); }
OPERATION void release(void* block) { free(block); }
OPERATION void spawn(Thread* thread, void* (*body)(void*), void* argument) {
  pthread_create(thread, NULL, body, argument);
}
OPERATION void join(const Thread* thread) { pthread_join(*thread, NULL); }

#define BODY(name) void* name(void* argument)
#define RETURN return NULL

static void* new_ticket(size_t size) { return allocate(size); }
static void drop_ticket(void* ticket) { release(ticket); }

static Thread* start_all(int count, BODY((*const bodies[])), void* arguments[]) {
  Thread* const threads = allocate((count + 1) * sizeof(Thread));
  for (int index = 0; index < count; ++index)
    spawn(&threads[index], bodies[index], arguments[index]);
  return threads;
}
static void join_all(int count, Thread* threads) {
  for (int index = 0; index < count; ++index) join(&threads[index]);
  release(threads);
}

#define SHARED(ticket) (&globals)
#define DEFINE_GLOBALS static Shared globals;
#define MAIN int main(void)
#define RUN(program) run(program, &globals)
