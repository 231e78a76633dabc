// Faults that only the source shows, since clang's code for them is that of a correct program.
// flags: -w
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "cases.h"

int zero = 0;
long sink = 0;

// ---- Scalar members

struct Point {
  int x, y;
};
struct Link {
  struct Link* next;
  struct Link* previous;
};
struct Task {
  int cost;
  struct Link link;
};

__attribute__((noinline)) int checksum(const void* object, size_t size) {
  int sum = 0;
  for (const unsigned char* byte = object; size-- > 0;) sum += *byte++;
  return sum;
}

CASE(loop_over_bytes_leaves_a_scalar) { // incomplete
  // says: an access beyond a member
  struct Point point = {0};
  sink = checksum(&point.x, zero + 6);
}

CASE(pointer_to_a_scalar_goes_through_memory) { // no-crash
  // says: past the end of a member
  static int* volatile kept;
  struct Point point = {0};
  kept = &point.x;
  sink = kept[1]; // here
}

CASE(pointer_to_a_character_is_counted_on) { // incomplete
  struct {
    char kind, flags;
  } header = {0};
  const char* const kind = &header.kind;
  sink = kind[zero + 1];
}

CASE(fill_starts_at_a_kept_link) { // incomplete
  struct Link link;
  struct Link** const next = &link.next;
  memset(next, 0, zero + 12);
}

CASE(kept_pointers_lead_back_to_their_structures) { // verified
  static void* volatile kept;
  static volatile size_t offset = offsetof(struct Point, y);
  struct Point point = {1, 2};
  kept = &point.x;
  assert(((struct Point*)kept)->y == 2);
  kept = &point.y;
  assert(((struct Point*)((char*)kept - offset))->x == 1);
  assert(checksum(&point.x, sizeof point) == 3 && checksum(kept, sizeof point.y) == 2);
}

// ---- Pointers that no code makes

static struct {
  char name[4];
  int rows[2][2];
  struct Point at;
} global;

static const struct {
  int size;
  unsigned char* name;
  int *row, *cells, *x;
  void* whole;
} table = {4,      (unsigned char*)global.name, global.rows[0], &global.rows[0][0], &global.at.x,
           &global};

CASE(constant_table_points_to_an_array) { // no-crash
  table.name[table.size] = 1;             // here
}

CASE(constant_table_points_to_a_row) { // no-crash
  // says: past the end of a row
  table.row[2] = 1; // here
}

CASE(constant_table_points_to_a_scalar) { // no-crash
  table.x[1] = 1;                         // here
}

CASE(thread_local_points_to_an_array) { // no-crash
  static _Thread_local char* name = global.name + 1;
  name[3] = 1; // here
}

CASE(constant_table_is_kept_to) { // verified
  table.name[3] = table.row[1] = table.cells[3] = *table.x = 1;
  memset(table.whole, 0, sizeof global);
}

// ---- Types

struct Size {
  int width, height;
};
struct Reading {
  int x;
  float level;
};

CASE(structure_has_the_layout_of_another) { // no-crash
  // says: a member of a structure that is not there
  struct Point point = {1, 2};
  sink = ((struct Size*)&point)->height; // here
}

CASE(allocated_structure_has_the_layout_of_another) { // no-crash
  struct Point* const point = malloc(sizeof *point);
  point->x = 1;
  sink = ((struct Size*)point)->width; // here
}

CASE(array_is_taken_for_a_structure) { // no-crash
  int numbers[2] = {1, 2};
  ((struct Point*)numbers)->y = 3; // here
}

CASE(allocated_structure_is_copied_as_another) { // no-crash
  struct Reading* const reading = malloc(sizeof *reading);
  *reading = (struct Reading){1, 2};
  const struct Point point = *(struct Point*)reading; // here
}

CASE(copy_finds_a_member_of_another_type) { // incomplete
  // says: some members have other types
  void* const block = malloc(sizeof(struct Point));
  *(int*)block = 1;
  ((float*)block)[1] = 2;
  const struct Point point = *(struct Point*)block;
  free(block);
}

CASE(compound_literal_is_written_as_another_type) { // no-crash
  *(int*)&(float){1} = 2;                           // here
}

CASE(loop_over_bytes_carries_the_type) { // no-crash
  // says: a float is read as an int
  const float level = 1;
  char* const block = malloc(sizeof level);
  for (size_t at = 0; at < sizeof level; ++at) block[at] = ((const char*)&level)[at];
  sink = *(int*)block; // here
}

CASE(statement_also_names_a_union) { // no-crash
  union {
    int whole;
  } either = {1};
  float level = 0;
  __atomic_store_n((int*)&level, either.whole, __ATOMIC_SEQ_CST); // here
}

CASE(pointer_to_a_function_is_read_as_another) { // no-crash
  // says: a pointer is read as another
  int (*function)(const void*, size_t) = checksum;
  sink = *(int (**)(int))&function != NULL; // here
}

CASE(pointer_to_an_array_is_read_as_another) { // no-crash
  int(*row)[2] = global.rows;
  sink = *(int**)&row != NULL; // here
}

#define TASK_OF(pointer) ((struct Task*)((char*)(pointer) - offsetof(struct Task, link)))

CASE(structures_are_used_as_c_allows) { // verified
  struct Link head = {&head, &head};
  assert(TASK_OF(&head)->link.next == &head);
  struct Reading* const reading = malloc(sizeof *reading);
  *reading = (struct Reading){1, 2};
  struct Point* const point = (struct Point*)reading;
  point->x = 3;
  const struct Point half_set = *point;
  *(int*)&point->y = *(int*)point;
  assert(point->y == half_set.x);
  memcpy(point, (const int[]){1, 2}, sizeof *point);
  assert(point->y == 2);
  struct __attribute__((packed)) {
    char kind;
    struct Point at;
  } packed = {0};
  packed.at = *point;
  assert(packed.at.y == ((&packed + zero)->at = half_set, 2) || packed.at.x == 3);
  free(point);
}

// ---- const

struct Flags {
  const unsigned version : 4;
  unsigned uses : 4;
};

CASE(const_bit_field_is_cleared) { // no-crash
  // says: a const member
  struct Flags flags = {zero + 1};
  memset(&flags, 0, sizeof flags); // here
}

CASE(member_of_a_compound_literal_is_changed) { // no-crash
  struct Record {
    const int id;
  }* const record = &(struct Record){zero};
  *(int*)&record->id = 1; // here
}

CASE(variable_after_a_jump_is_changed) { // no-crash
  // says: a const variable is changed
  if (zero != 0) goto out;
  const int limit = zero;
  *(int*)&limit = 1; // here
out:;
}

CASE(const_objects_are_made_in_each_round) { // verified
  int round = 0;
again:
  if (zero != 0) goto out;
  const struct Point point = {round, 1};
  struct Flags flags = {round};
  ++flags.uses;
  sink = checksum(&point, sizeof point) + checksum(&(const int[]){round, 2}, 8);
  if (++round < 2) goto again;
out:;
}

// ---- va_arg

static long take(int is_long, ...) {
  va_list list;
  va_start(list, is_long);
  const long taken = is_long ? va_arg(list, long) : va_arg(list, int);
  va_end(list);
  return taken;
}

CASE(long_is_taken_for_an_int) { // no-crash
  // says: another size
  take(1, -1); // here
}

CASE(int_is_taken_for_a_long) { // no-crash
  take(0, -1L);                 // here
}

CASE(arguments_have_their_sizes) { // verified
  assert(take(1, -1L) == take(0, (char)-1));
}
