// What the printf family reads and writes.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

static char* unended(void) { return memcpy(malloc(4), "text", 4); }

CASE(string_overruns_in_a_sentence) { // no-crash
  printf("it is %s.\n", unended());   // here
}

CASE(string_overruns_beside_a_precision) {             // no-crash
  printf("%.2f %.4s %s\n", 0.5, unended(), unended()); // here
}

CASE(precision_is_too_long) {               // no-crash
  printf("%*d %.*s\n", 2, 1, 5, unended()); // here
}

CASE(numbered_precision_is_too_long) { // no-crash
  printf("%2$.*1$s\n", 5, unended());  // here
}

CASE(precision_reaches_what_was_never_written) { // no-uninitialised-read
  char text[8];
  text[0] = 'a';
  printf("%.2s\n", text); // here
}

CASE(string_is_null) { // no-crash
  const char* const none = NULL;
  printf("%s\n", none); // here
}

CASE(integer_is_given_a_double) { // no-crash
  // says: another type
  printf("%d\n", 1.5); // here
}

CASE(long_is_given_an_int) { // no-crash
  // says: another type
  printf("%ld\n", 1); // here
}

CASE(each_type_has_its_conversion) { // verified
  printf("%c %hhd %hu %x %ld %llu %zu %td %jd %p %f %Lg %m\n", 'a', (char)1, (short)1, 1, 1L, 1ULL,
         sizeof(int), 1L, 1L, NULL, 1.0F, 1.0L);
}

static char shared[] = "text";
static void* change_the_end(void* unused) {
  shared[3] = 's';
  return unused;
}

CASE(end_of_a_string_races) { // no-data-race
  pthread_t other;
  pthread_create(&other, NULL, change_the_end, NULL);
  printf("%s...\n", shared);
  pthread_join(other, NULL);
}

CASE(buffer_is_its_own_argument) { // no-crash
  char line[16] = "one";
  sprintf(line, "%s two", line); // here
}

CASE(precisions_keep_within_the_string) { // verified
  char* const text = unended();
  char line[32];
  assert(sprintf(line, "%.4s%% %-*.*s|%.0s%.*s", text, 4, 2, text, text + 4, -1, "end") == 14);
  assert(strcmp(line, "text% te  |end") == 0);
  assert(snprintf(line, 4, "%2$.*1$s %3$s", 4, text, "more") == 9 && strcmp(line, "tex") == 0);
  sprintf(line + 4, "%s", line);
  assert(strcmp(line + 4, "tex") == 0);
  free(text);
}
