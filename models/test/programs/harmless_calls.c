// Calls that have one harmless answer, and the faults that a program can still make with them.
// flags: -w -D_GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"
#include "together.h"

CASE(process_asks_about_itself) { // verified
  struct rlimit limit;
  assert(getenv("PATH") == NULL && !isatty(fileno(stderr)) && getpid() == gettid());
  assert(getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur == 8 << 20);
  assert(sysconf(_SC_PAGESIZE) == getpagesize());
  sched_getcpu();
}

static long ids[2];
static unsigned seeds[2];
static void note_first(void) { ids[0] = syscall(SYS_gettid), getentropy(&seeds[0], sizeof *seeds); }
static void note_second(void) { ids[1] = gettid(), getentropy(&seeds[1], sizeof *seeds); }

CASE(threads_get_their_own_ids_and_seeds) { // verified
  run_together(note_first, note_second);
  assert(ids[0] != ids[1] && seeds[0] != seeds[1]);
}

CASE(thread_may_be_on_any_processor) { // assertions --processors 2
  cpu_set_t set;
  assert(sched_getaffinity(0, sizeof set, &set) == 0 && CPU_COUNT(&set) == 2);
  assert(sched_getcpu() == 0); // here
}

CASE(signals_are_blocked_for_a_while) { // verified
  sigset_t all, old;
  sigfillset(&all), sigdelset(&all, SIGINT);
  assert(sigismember(&all, SIGTERM) && !sigismember(&all, SIGINT));
  assert(pthread_sigmask(SIG_BLOCK, &all, &old) == 0 && sigprocmask(SIG_SETMASK, &old, NULL) == 0);
}

CASE(mask_is_looked_into) { // incomplete
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  sigismember(&mask, SIGINT); // here
}

// ---- Text

CASE(text_is_scanned) { // verified
  short small;
  long large;
  double part;
  char word[4], set[3], letter;
  int offset;
  assert(sscanf("1, 0x20 2.5% abcde!?", "%hd ,%li%lf%% %3s%n%[d-e]%*c%c", &small, &large, &part,
                word, &offset, set, &letter) == 6);
  assert(small == 1 && large == 32 && part == 2.5 && offset == 16 && letter == '?');
  assert(strcmp(word, "abc") == 0 && strcmp(set, "de") == 0);
  assert(sscanf(" ", "%d", &offset) == EOF && sscanf("x", "%d", &offset) == 0);
  assert(sscanf("1", "%d %d", &offset, &offset) == 1);
}

CASE(scanned_word_is_too_long) { // no-crash
  char word[3];
  sscanf("abc", "%s", word); // here
}

CASE(scanned_number_is_too_wide) { // no-crash
  int number;
  sscanf("1", "%ld", &number); // here
}

CASE(failed_scan_defines_nothing) { // no-uninitialised-read
  int number;
  sscanf("x", "%d", &number);
  assert(number == 0); // here
}

static int by_value(const void* left, const void* right) { return *(int*)left - *(int*)right; }

CASE(text_is_cut_and_joined) { // verified
  char text[12] = ",a,,Bc", *rest, *joined;
  assert(strcmp(strtok_r(text, ",", &rest), "a") == 0);
  assert(strcasecmp(strtok_r(NULL, ",", &rest), "bC") == 0 && strtok_r(NULL, ",", &rest) == NULL);
  assert(*stpcpy(text, "ab") == 0 && strcmp(strncat(text, "cde", 2), "abcd") == 0);
  assert(strpbrk(text, "xc") == text + 2 && memmem(text, 4, "bc", 2) == text + 1);
  assert(asprintf(&joined, "%s%d", text, 1) == 5 && strcmp(joined, "abcd1") == 0);
  free(joined);
  const int sorted[] = {1, 3, 5, 7};
  for (int key = 0; key < 9; ++key)
    assert(bsearch(&key, sorted, 4, sizeof key, by_value) == (key % 2 ? sorted + key / 2 : NULL));
  int exponent;
  assert(frexp(8, &exponent) == 0.5 && exponent == 4);
}

CASE(dates_are_in_utc) { // verified
  const time_t leap_day = 951782400, now = time(NULL);
  struct tm date;
  char text[11];
  assert(strftime(text, sizeof text, "%F", localtime_r(&leap_day, &date)) == 10);
  assert(strcmp(text, "2000-02-29") == 0 && strftime(text, 10, "%F", &date) == 0);
  ++date.tm_mday;
  assert(mktime(&date) == leap_day + 86400 && date.tm_mon == 2);
  assert(gmtime(&now)->tm_year > 100);
}

static void show_a_date(void) { localtime(&(time_t){0}); }

CASE(threads_share_the_date_of_localtime) { // no-data-race
  run_together(show_a_date, show_a_date);
}

// ---- Mappings

static char* map(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

CASE(mapping_has_whole_pages_of_zeros) { // verified
  char* const pages = map(5000);
  assert((size_t)pages % 4096 == 0 && pages[8191] == 0 && munmap(pages, 5000) == 0);
  assert(map(0) == MAP_FAILED && errno == EINVAL);
}

CASE(mapping_is_used_after_munmap) { // no-use-after-free
  char* const pages = map(1);
  munmap(pages, 1);
  *pages = 1; // here
}

CASE(mapping_is_given_to_free) { // no-crash
  free(map(1));                  // here
}

CASE(half_a_mapping_is_given_back) { // incomplete
  munmap(map(8192), 4096);           // here
}
