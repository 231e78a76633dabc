#pragma once

#include <pthread.h>
#include <stdatomic.h>

static void* call_body(void* body) {
  ((void (*)(void))body)();
  return NULL;
}

static inline pthread_t start(void (*body)(void)) {
  pthread_t thread;
  pthread_create(&thread, NULL, call_body, (void*)body);
  return thread;
}

/// Runs the first function on a new thread, and the second on this one.
static inline void run_together(void (*first)(void), void (*second)(void)) {
  const pthread_t other = start(first);
  second();
  pthread_join(other, NULL);
}

// A hint tells one thread that another has got somewhere, and orders nothing.
static atomic_int hint;
static inline void give_hint(void) { atomic_store_explicit(&hint, 1, memory_order_relaxed); }
static inline int has_hint(void) { return atomic_load_explicit(&hint, memory_order_relaxed); }
