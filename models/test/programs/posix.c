#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_int flag;
static int data;

static void* together(void* (*first)(void*), void* (*second)(void*), void* argument) {
  pthread_t other;
  pthread_create(&other, NULL, first, argument);
  second(argument);
  void* result = NULL;
  pthread_join(other, &result);
  return result;
}

static void* add(void* unused) {
  pthread_mutex_lock(&mutex);
  ++data;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void* poll_for_it(void* unused) {
  struct timespec deadline;
  pthread_mutex_lock(&mutex);
  while (data == 0) {
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    if (pthread_cond_timedwait(&changed, &mutex, &deadline) == ETIMEDOUT)
      assert(time(NULL) >= deadline.tv_sec);
  }
  pthread_mutex_unlock(&mutex);
  return unused;
}

CASE(timed_waits) { // verified
  assert(together(add, poll_for_it, &flag) == &flag);
}

static void* keep_the_lock(void* unused) {
  pthread_mutex_lock(&mutex);
  return unused;
}

CASE(lock_is_never_released) { // no-deadlock
  together(keep_the_lock, add, NULL);
}

CASE(unlocks_a_free_mutex) {    // no-crash
  pthread_mutex_unlock(&mutex); // here
}

CASE(mutex_checks_errors) { // verified
  pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  assert(pthread_mutex_unlock(&checked) == EPERM && pthread_mutex_lock(&checked) == 0);
  assert(pthread_mutex_lock(&checked) == EDEADLK && pthread_mutex_unlock(&checked) == 0);
}

static pthread_key_t key;
static pthread_barrier_t barrier;
static pthread_spinlock_t spin;

static void make_key(void) { pthread_key_create(&key, free); }
static void* leave_early(void* result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  pthread_setspecific(key, strdup("own"));
  errno = ++flag;
  pthread_spin_lock(&spin);
  ++data;
  pthread_spin_unlock(&spin);
  const int before = errno;
  pthread_barrier_wait(&barrier);
  assert(data == 2 && errno == before && strcmp(pthread_getspecific(key), "own") == 0);
  if (result != NULL) pthread_exit(result);
  return NULL;
}
static void* stay(void* unused) { return leave_early(NULL) ? unused : NULL; }

CASE(keys_barriers_and_exits) { // verified
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_spin_init(&spin, 0);
  assert(together(leave_early, stay, &data) == &data);
}

static void* fail_later(void* unused) {
  assert(flag == 0);
  return unused;
}

CASE(threads_go_on_after_main_exits) { // assertions
  pthread_t other;
  pthread_create(&other, NULL, fail_later, NULL);
  pthread_detach(other);
  flag = 1;
  pthread_exit(NULL);
}

CASE(thread_is_never_joined) { // no-leak
  pthread_t other;
  pthread_create(&other, NULL, add, NULL); // here
}

CASE(thread_is_joined_twice) { // no-crash
  pthread_t other;
  pthread_create(&other, NULL, add, NULL);
  pthread_join(other, NULL);
  pthread_join(other, NULL); // here
}

CASE(realloc_moves) { // no-use-after-free
  char* const text = strdup("text");
  char* const longer = realloc(text, 100);
  assert(strcmp(longer, "text") == 0);
  printf("%s\n", text); // here
}

CASE(malloc_is_never_freed) { // no-leak
  malloc(24);                 // here
}

static void* format_into(void* buffer) {
  snprintf(buffer, 8, "%d", 12);
  return NULL;
}

CASE(snprintf_races) { // no-data-race
  char buffer[8];
  together(format_into, format_into, buffer);
}

static int compare(const void* left, const void* right) {
  return *(const int*)left - *(const int*)right;
}

CASE(strings_and_numbers) { // verified
  char text[16];
  char* end = NULL;
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, compare);
  assert(sprintf(text, "%d%s%.1f", numbers[2], "x", 0.5) == 5 && numbers[0] == 1);
  assert(strtol(strcat(text, "y"), &end, 10) == 3 && end == strstr(text, "x0.5y"));
  assert(strtol("99999999999999999999", NULL, 10) > 0 && errno == ERANGE);
}

static void* raise_and_wake(void* unused) {
  flag = 1;
  syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1);
  return unused;
}
static void* sleep_on_zero(void* unused) {
  while (flag == 0) syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, 0, NULL);
  return unused;
}
static void* sleep_on_anything(void* unused) {
  while (flag == 0) syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, flag, NULL);
  return unused;
}

CASE(futex) { // verified
  together(raise_and_wake, sleep_on_zero, NULL);
}
CASE(futex_reads_twice) { // no-deadlock
  together(raise_and_wake, sleep_on_anything, NULL);
}

static int first_argument_later(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  while (flag == 0) {
  }
  flag = 2;
  const int first = va_arg(arguments, int);
  va_end(arguments);
  return first;
}
static void* pass_the_flag(void* unused) {
  assert(first_argument_later(1, flag) == 0);
  return unused;
}

CASE(variadic_arguments_are_state) { // assertions
  together(raise_and_wake, pass_the_flag, NULL);
}

static mtx_t c11_mutex;
static int add_in_c11(void* amount) {
  mtx_lock(&c11_mutex);
  data += *(int*)amount;
  mtx_unlock(&c11_mutex);
  return -*(int*)amount;
}

CASE(c11_threads_in_an_array_of_variable_length) { // verified
  int count = data + 2;
  int result = 0;
  thrd_t threads[count];
  mtx_init(&c11_mutex, mtx_plain);
  for (int index = 0; index < count; ++index) thrd_create(&threads[index], add_in_c11, &count);
  for (int index = 0; index < count; ++index) thrd_join(threads[index], &result);
  assert(data == 4 && result == -2);
}

CASE(array_is_long) { // verified
  volatile char bytes[data + 5000];
  bytes[0] = 1;
}

CASE(exit_status) { // assertions
  exit(3);          // here
}

CASE(aborts) { // no-crash
  abort();     // here
}

CASE(unknown_system_call) { // incomplete
  syscall(SYS_getpid);
}
