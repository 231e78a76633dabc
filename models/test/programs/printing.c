// What the printf family reads and writes.

#include <pthread.h>
#include <stdarg.h>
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

// ---- Formats that are not constants

__attribute__((noinline)) static const char* chosen(const char* format) { return format; }

/// It takes a number off the list first, and then prints a copy of the rest.
static void log_at_a_level(const char* format, ...) {
  va_list arguments;
  va_list rest;
  va_start(arguments, format);
  const int level = va_arg(arguments, int);
  va_copy(rest, arguments);
  if (level > 0) vfprintf(stderr, format, rest);
  va_end(rest);
  va_end(arguments);
}

CASE(chosen_format_lacks_an_argument) { // no-crash
  // says: more arguments
  printf(chosen("%d %d\n"), 1); // here
}

CASE(chosen_format_is_given_another_type) { // no-crash
  // says: another type
  char line[32];
  snprintf(line, sizeof line, chosen("%s"), 1); // here
}

CASE(wrapper_lacks_an_argument) { // no-crash
  // says: more arguments
  log_at_a_level("%d", 1); // here
}

CASE(wrapper_behind_a_pointer_is_given_another_type) { // no-crash
  // says: another type
  void (*volatile log)(const char*, ...) = log_at_a_level;
  log("%d %f", 1, 2, 3); // here
}

CASE(chosen_formats_fit) { // verified
  char line[64];
  sprintf(line, chosen("%d %ld %s %.1f %.1Lf %c"), 1, 2L, "three", 4.0, 5.0L, '6', "to spare");
  assert(strcmp(line, "1 2 three 4.0 5.0 6") == 0);
  printf(chosen("%2$s %1$*3$d"), 1, "two", 3);
  log_at_a_level("%d %d %d %d %d %d %f %Lf %s", 1, 1, 2, 3, 4, 5, 6, 7.0, 8.0L, "nine");
  log_at_a_level("%s", 0);
}

struct Large {
  long numbers[3];
};
struct Small {
  float part;
  long whole;
};

static void log_after_structures(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const struct Large large = va_arg(arguments, struct Large);
  const struct Small small = va_arg(arguments, struct Small);
  if (large.numbers[2] == small.whole) vprintf(format, arguments);
  va_end(arguments);
}

CASE(argument_is_missing_after_structures) { // no-crash
  // says: more arguments
  log_after_structures("%d", (struct Large){0}, (struct Small){0}); // here
}

CASE(va_arg_takes_more_than_there_is) { // no-crash
  // says: va_arg takes an argument that is missing
  log_at_a_level("text"); // here
}

static struct {
  int age;
  char name[4];
  char town[4];
} person = {1, {'A', 'n', 'n', 'e'}, "Ulm"};

CASE(chosen_format_leaves_a_member) { // no-crash
  // says: past the end of a member
  printf(chosen("%d %s"), 1, person.name); // here
}

CASE(wrapper_leaves_a_member) { // no-crash
  // says: past the end of a member
  log_at_a_level("%s %s", 1, person.town, person.name); // here
}

CASE(structures_and_members_are_passed) { // verified
  log_after_structures("%d %f %Lf %s", (struct Large){0}, (struct Small){0}, 1, 2.0, 3.0L, "four");
  log_at_a_level("%.4s %p %s", 1, person.name, person.name, person.town);
}
