// Strings, numbers and sleeps.

#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "cases.h"
#include "together.h"

static int data;

CASE(random_numbers_are_those_of_glibc) { // verified
  unsigned state = 1;
  assert(rand() == 1804289383 && random() == 846930886 && rand() == 1681692777);
  srand(42);
  assert(rand() == 71876166 && rand() == 708592740);
  srandom(1);
  assert(rand() == 1804289383 && rand_r(&state) == 476707713 && state != 1);
}

static void write_and_draw(void) {
  data = 1;
  rand();
}
static void read_if_second(void) {
  if (rand() != 1804289383) assert(data == 1);
}

CASE(rand_orders_nothing) { // no-data-race
  run_together(write_and_draw, read_if_second);
}

CASE(invalid_sleeps_and_clocks) { // verified
  struct timespec time = {0, 1000000000};
  assert(nanosleep(&time, NULL) == -1 && errno == EINVAL);
  assert(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINVAL);
  time = (struct timespec){-1, 0};
  assert(nanosleep(&time, NULL) == -1);
  time.tv_sec = 1;
  assert(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &time, NULL) == EINVAL);
  assert(nanosleep(&time, NULL) == 0);
  assert(clock_gettime(99, &time) == -1 && timespec_get(&time, 99) == 0);
}

CASE(invalid_allocations) { // verified
  void* block = NULL;
  assert(posix_memalign(&block, 24, 8) == EINVAL && posix_memalign(&block, 4, 8) == EINVAL);
  assert(calloc((size_t)-1, data + 2) == NULL && errno == ENOMEM);
}

CASE(copy_overlaps) { // no-crash
  // says: overlap
  char text[] = "  indented";
  strcpy(text, text + 2); // here
}

CASE(copies_touch) { // verified
  char text[8] = "abc";
  char* const start = strndup(text, 2);
  assert(strcmp(strcpy(text + 4, text), "abc") == 0 && strcmp(start, "ab") == 0);
  free(start);
}

CASE(memcmp_reads_past_a_difference) { // no-crash
  char* const text = strdup("a");
  data = memcmp(text, "bcdefgh", 8); // here
}

CASE(atoi_overflows) { // no-crash
  assert(atoi("-2147483648") < 0);
  data = atoi("2147483648"); // here
}

static int by_tens(const void* left, const void* right) {
  return *(const int*)left / 10 - *(const int*)right / 10;
}

CASE(qsort_is_not_stable) { // assertions
  int numbers[] = {21, 11, 12};
  qsort(numbers, 3, sizeof *numbers, by_tens);
  assert(numbers[2] == 21);
  assert(numbers[0] == 11); // here
}
