// What C leaves undefined though every access stays inside a live object.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "cases.h"

// ---- Calls as another type

struct item {
  int key;
  struct item* next;
};

static int add(int left, int right) { return left + right; }
static double half(double number) { return number / 2; }
static void raise_key(struct item* item) { ++item->key; }
static int by_key(const struct item* left, const struct item* right) {
  return left->key - right->key;
}

CASE(call_lacks_an_argument) { // no-crash
  // says: without the arguments that it takes
  int (*const call)(int) = (int (*)(int))add;
  call(1); // here
}

CASE(cast_passes_an_integer_for_a_double) { // no-crash
  // says: without the arguments that it takes
  ((double (*)(int))half)(4); // here
}

CASE(call_takes_a_result_from_a_void_function) { // no-crash
  // says: for a result that it does not return
  struct item item = {0};
  int (*const call)(void*) = (int (*)(void*))raise_key;
  printf("%d", call(&item)); // here
}

static void run_void_thread(void** result) {
  struct item item = {0};
  pthread_t thread;
  pthread_create(&thread, NULL, (void* (*)(void*))raise_key, &item);
  pthread_join(thread, result);
  assert(item.key == 1);
}

CASE(join_takes_a_result_from_a_void_function) { // no-crash
  // says: whose function returns no pointer
  void* result;
  run_void_thread(&result); // here
}

CASE(callbacks_are_cast_as_usual) { // verified
  struct item items[] = {{2}, {1}};
  qsort(items, 2, sizeof *items, (int (*)(const void*, const void*))by_key);
  void (*visit)(void*, void*) = (void (*)(void*, void*))raise_key;
  visit(items, NULL);
  assert(items[0].key == 2);
  visit = (void (*)(void*, void*))free;
  visit(malloc(1), NULL);
  run_void_thread(NULL);
}

// ---- Null

static char* no_text;
static struct item* no_item;
static size_t zero;

CASE(offset_from_null) { // no-crash
  // says: an offset is added to a null pointer
  printf("%p", no_text + (zero + 1)); // here
}

CASE(member_of_null) { // no-crash
  // says: an offset is added to a null pointer
  printf("%p", &no_item->next); // here
}

CASE(null_is_an_empty_range) { // verified
  char buffer[1];
  assert(no_text + zero == no_text);
  memcpy(buffer, no_text, zero);
  memset(no_text, 0, zero);
}

// ---- const

static void set(const int* place) { *(int*)place = 2; }
static int get(const int* place) { return *place; }
static void* set_elsewhere(void* place) { return set(place), NULL; }

CASE(const_local_is_assigned) { // no-crash
  // says: a const variable is changed
  const int limit = 1;
  *(int*)&limit = 2; // here
}

CASE(const_member_is_changed_by_a_callee) { // no-crash
  // says: a const variable is changed
  const struct item item = {(int)zero, NULL};
  set(&item.key); // here
}

CASE(const_local_is_changed_by_a_thread) { // no-crash
  // says: a const variable is changed
  const int limit = 1;
  pthread_t thread;
  pthread_create(&thread, NULL, set_elsewhere, (void*)&limit);
  pthread_join(thread, NULL);
}

CASE(const_text_is_printed_over) { // no-crash
  // says: a const variable is changed
  const char text[] = "abc";
  sprintf((char*)text, "%d", 1); // here
}

CASE(const_locals_are_read) { // verified
  for (int round = 0; round < 2; ++round) {
    const int pair[] = {round, get(&round) + 1};
    const struct item ring = {get(pair), (struct item*)&ring};
    assert(get(&pair[zero + 1]) == ring.next->key + 1);
  }
}

// ---- Rows

static int sum(const int* numbers, int count) {
  int total = 0;
  while (count-- > 0) total += *numbers++;
  return total;
}

static int matrix[3][2];
static char names[3][4];

CASE(pointer_leaves_its_row) { // no-crash
  // says: runs past the end of a row
  int local[3][2] = {0};
  sum(local[zero], 3); // here
}

CASE(pointer_leaves_a_row_of_a_global) { // no-crash
  // says: runs past the end of a row
  sum(matrix[1], 3); // here
}

CASE(text_leaves_its_row) { // no-crash
  // says: runs past the end of a row
  strcpy(names[zero + 1], "four"); // here
}

CASE(matrix_is_walked_whole_and_by_rows) { // verified
  int local[2][2] = {{1, 2}, {3, 4}};
  assert(sum(&local[0][0], 4) == 10 && sum((int*)local, 4) == 10 && sum(&matrix[0][0], 6) == 0);
  for (int(*row)[2] = &matrix[1]; row != matrix + 3; ++row) assert(sum(*row, 2) == 0);
  for (int row = 0; row < 3; ++row) strcpy(names[row], "one");
  memset(&matrix[1], 0, 2 * sizeof *matrix);
}

// ---- The array with which a global starts

static struct {
  char name[4];
  int age;
} person;

CASE(pointer_leaves_a_leading_array) { // no-crash
  char* name = person.name;
  strcpy(name, "Anne"); // here
}

CASE(sum_leaves_a_leading_array) { // no-crash
  *(person.name + (zero + 4)) = 1; // here
}

#define NAME_OF(whole) ((whole).name)

CASE(pointer_leaves_an_array_that_a_macro_names) { // no-crash
  char* name = NAME_OF(person);
  strcpy(name, "Anne"); // here
}

CASE(sum_leaves_an_array_that_a_macro_names) { // no-crash
  *(NAME_OF(person) + (zero + 4)) = 1;         // here
}

CASE(leading_array_and_whole_are_told_apart) { // verified
  char* name = person.name;
  strcpy(name, "Ann");
  void* whole = &person;
  char* const bytes = whole;
  for (size_t at = 0; at < sizeof person; ++at) bytes[at] = 0;
}

// ---- once

static void nothing(void) {}

CASE(once_is_uninitialised) { // no-uninitialised-read
  pthread_once_t once;
  pthread_once(&once, nothing); // here
}

CASE(once_holds_rubbish) { // no-crash
  // says: a once flag is used, and was never initialised
  pthread_once_t once;
  memset(&once, 0xaa, sizeof once);
  pthread_once(&once, nothing); // here
}

CASE(once_is_initialised) { // verified
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, nothing);
}

// ---- Types

struct Sample {
  int id;
  float level;
};

CASE(allocated_float_is_read_as_an_int) { // no-crash
  // says: a float is read as an int
  struct Sample* const sample = malloc(sizeof *sample);
  *sample = (struct Sample){1, 2};
  assert(*(int*)&sample->level != 0); // here
}

CASE(allocated_storage_takes_the_type_of_each_store) { // verified
  void* const block = calloc(1, sizeof(double));
  assert(*(long*)block == 0);
  *(double*)block = 1;
  ((struct Sample*)block)->id = 2;
  assert(*(unsigned*)block == 2);
  const float level = 3;
  memcpy(block, &level, sizeof level);
  assert(*(float*)block == 3);
  free(block);
}

CASE(const_structure_is_changed_at_once) { // no-crash
  // says: a const variable is changed
  const struct Sample sample = {rand(), 2};
  ((struct Sample*)&sample)->id = 1; // here
}

CASE(const_member_is_changed) { // no-crash
  // says: a const member
  struct {
    int uses;
    const int id;
  } record = {0, rand()};
  set(&record.id); // here
}

CASE(const_member_of_allocated_storage_is_set) { // verified
  struct record {
    const int id;
  }* const record = malloc(sizeof *record);
  memcpy(record, &(struct record){1}, sizeof *record);
  set(&record->id);
  free(record);
}

CASE(memcpy_carries_the_type) { // no-crash
  // says: a float is read as an int
  const float level = 3;
  void* block = memcpy(malloc(sizeof level), &level, sizeof level);
  block = realloc(block, 2 * sizeof level);
  assert(*(int*)block != 0); // here
}

CASE(variable_keeps_its_type_after_memcpy) { // no-crash
  // says: a long is read as an int
  const struct Sample sample = {1, 2};
  long storage[1];
  memcpy(storage, &sample, sizeof sample);
  assert(((struct Sample*)storage)->id == 1); // here
}

CASE(float_is_updated_as_an_int) { // no-crash
  // says: a float is read as an int
  struct Sample sample = {1, 2};
  __sync_fetch_and_add((int*)&sample.level, 1); // here
}

typedef struct {
  int key;
} Entry;

CASE(pointer_is_written_as_another) { // no-crash
  // says: a pointer is written as another
  Entry* entry;
  *(struct item**)&entry = NULL; // here
}

static void release(void* pointer) {
  free(*(void**)pointer);
  *(void**)pointer = NULL;
}

CASE(c_idioms_keep_to_the_rules) { // verified
  static _Alignas(16) char arena[16];
  *(struct Sample*)arena = (struct Sample){1, 2};
  *(Entry**)arena = malloc(sizeof(Entry));
  Entry* entry = *(Entry**)arena;
  release(&entry);
  union {
    struct Sample sample;
    struct {
      int low, high;
    } halves;
    _Atomic long both;
  } either;
  either.sample = (struct Sample){1, 2};
  const __typeof__(either.halves) halves = either.halves;
  either.both += 1;
  _Atomic float sum = 1;
  sum += halves.low;
  assert(sum == 2 && entry == NULL && either.halves.low == 2);
}

static int key_of(int offset, Entry entry) { return offset + entry.key; }

CASE(structure_is_passed_as_another) { // no-crash
  // says: a float is read as an int
  struct {
    float level;
  } reading = {1};
  key_of(0, *(Entry*)&reading); // here
}

CASE(array_of_variable_length_keeps_its_type) { // no-crash
  float levels[zero + 1];
  *(int*)levels = 1; // here
}
