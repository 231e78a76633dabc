// Packs many small programs into one, since compiling takes longer than checking. main() runs the
// case that its argument names. program_test.cpp runs every such file in this folder, and reads the
// comment on each CASE line:
//
//   a verdict, or the property that fails; then options for `ctlpool check`
//
// A trace must point to every line of the case that ends in `// here`. The report must hold
// the text of an indented `// says: TEXT` line. A line `// sources: FILES` names further files of
// the program, `// flags: FLAGS` gives flags for the compiler, and `// options: OPTIONS` gives
// options for every case.
#pragma once

#include <assert.h>
#include <string.h>

static struct {
  const char* name;
  void (*body)(void);
} cases[80];

static void add_case(const char* name, void (*body)(void)) {
  int place = 0;
  while (cases[place].name) ++place;
  cases[place].name = name;
  cases[place].body = body;
}

#define CASE(name)                                                                                 \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); }             \
  static void name(void)

int main(int count, char** arguments) {
  int place = 0;
  while (strcmp(cases[place].name, arguments[count - 1]) != 0) ++place;
  cases[place].body();
  return 0;
}
