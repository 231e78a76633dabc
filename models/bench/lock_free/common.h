// Each program here takes its size from N. With ALL_SEQ_CST it has no weak order.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef ALL_SEQ_CST
#define ORDER(name) memory_order_seq_cst
#else
#define ORDER(name) memory_order_##name
#endif

#define LOAD(place, order) atomic_load_explicit(&(place), ORDER(order))
#define STORE(place, value, order) atomic_store_explicit(&(place), value, ORDER(order))
#define EXCHANGE(place, value, order) atomic_exchange_explicit(&(place), value, ORDER(order))
#define ADD(place, amount, order) atomic_fetch_add_explicit(&(place), amount, ORDER(order))
#define CAS(place, seen, value, order, failure)                                                    \
  atomic_compare_exchange_strong_explicit(&(place), &(seen), value, ORDER(order), ORDER(failure))
#define FENCE(order) atomic_thread_fence(ORDER(order))

static pthread_t threads[32];
static int started;

/// Threads that need no number get none, so that a checker can tell that they are alike.
static void start(void* (*body)(void*), intptr_t number) {
  pthread_create(&threads[started++], NULL, body, (void*)number);
}

static void join_all(void) {
  for (int index = 0; index < started; ++index) pthread_join(threads[index], NULL);
}
