#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cases.h"
#include "together.h"

static atomic_int global_word;
static atomic_int* word = &global_word;

static long wait_for_a_change(void) {
  return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, NULL);
}
static long wake_one(void) { return syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

static void sleep_once(void) { wait_for_a_change(); }
static void wake_until_one_wakes(void) {
  while (wake_one() == 0) {
  }
}

CASE(no_stray_wake_up_reaches_a_global) { // verified
  run_together(sleep_once, wake_until_one_wakes);
}

CASE(stray_wake_up_leaves_nobody_to_wake) { // no-livelock
  word = calloc(1, sizeof *word);
  run_together(sleep_once, wake_until_one_wakes);
}

static void sleep_until_changed(void) {
  while (*word == 0) wait_for_a_change();
}
static void change_and_wake_the_shared_futex(void) {
  *word = 1;
  syscall(SYS_futex, word, FUTEX_WAKE, 1);
}
static void sleep_on_the_shared_futex(void) {
  while (*word == 0) syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
}

CASE(only_the_waiter_has_the_private_flag) { // no-deadlock
  run_together(sleep_until_changed, change_and_wake_the_shared_futex);
}

CASE(neither_has_the_private_flag) { // verified
  run_together(sleep_on_the_shared_futex, change_and_wake_the_shared_futex);
}

static long balance;

static void count_a_wake_up(void) {
  const long result = wait_for_a_change();
  assert(result == 0 || errno == EAGAIN);
  __atomic_fetch_add(&balance, result == 0, __ATOMIC_SEQ_CST);
}
static void count_the_woken(void) {
  *word = 1;
  __atomic_fetch_sub(&balance, wake_one(), __ATOMIC_SEQ_CST);
}

CASE(only_the_woken_return_zero) { // verified --spurious-wakeups 0
  run_together(count_a_wake_up, count_the_woken);
  assert(balance == 0);
}

CASE(futex_is_not_aligned) { // verified
  static int words[2];
  assert(syscall(SYS_futex, (char*)words + 1, FUTEX_WAKE, 1) == -1 && errno == EINVAL);
}
