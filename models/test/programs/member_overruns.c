// Overruns from one member of a structure into the next, and the idioms that only look like them.
// flags: -w
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "cases.h"

int zero = 0;
int sink = 0;

struct Account {
  char name[8];
  int limits[2];
  int balance;
};

__attribute__((noinline)) void fill(int* numbers, int count) {
  for (int index = 0; index < count; ++index) numbers[index] = 1;
}

CASE(array_is_passed_on) { // no-crash
  // says: past the end of a member
  struct Account account = {0};
  fill(account.limits, 3); // here
}

CASE(array_is_passed_through_a_function_pointer) { // no-crash
  void (*volatile const call)(int*, int) = fill;
  struct Account account = {0};
  call(account.limits, 3); // here
}

__attribute__((noinline)) int* limits_of(struct Account* account) { return account->limits; }

CASE(array_is_returned) { // no-crash
  // says: before the start of a member
  struct Account account = {0};
  sink = limits_of(&account)[zero - 1]; // here
}

void* fills_three(void* numbers) {
  fill(numbers, 3);
  return NULL;
}

CASE(array_goes_to_another_thread) { // no-crash
  struct Account account = {0};
  pthread_t thread;
  pthread_create(&thread, NULL, fills_three, account.limits);
  pthread_join(thread, NULL);
}

CASE(string_is_too_long) { // no-crash
  struct Account* const account = calloc(1, sizeof *account);
  strcpy(account->name, "8 chars!"); // here
}

CASE(string_has_no_end) { // no-crash
  struct Account account = {0};
  strncpy(account.name, "more than fits", sizeof account.name);
  sink = strlen(account.name); // here
}

CASE(printed_string_has_no_end) { // no-crash
  const struct Account account = {"8 chars!"};
  printf("%.8s %p\n", account.name, account.name);
  printf("%.1f %s\n", 0.5, account.name); // here
}

CASE(precision_is_longer_than_the_member) { // no-crash
  const struct Account account = {"8 chars!"};
  printf("%.*s\n", 8, account.name);
  printf("%.8s %.*s\n", account.name, 9, account.name); // here
}

CASE(formatted_text_is_too_long) { // no-crash
  struct Account account;
  sprintf(account.name, "worker-%d", 1); // here
}

CASE(memset_takes_the_wrong_size) { // no-crash
  struct Account account;
  memset(account.limits, 0, 3 * sizeof(int)); // here
}

CASE(counts_on_from_a_scalar) { // no-crash
  struct {
    int x, y;
  } point;
  fill(&point.x, 2); // here
}

struct Account global;

CASE(string_is_too_long_for_a_global) { // no-crash
  strcpy(global.name, "8 chars!");      // here
}

CASE(copy_is_too_long_for_a_global) {        // no-crash
  memcpy(global.name, "8 chars!", 9 + zero); // here
}

CASE(global_starts_with_numbers) { // no-crash
  static struct {
    int slots[2];
    int count;
  } ring;
  fill(ring.slots, 3); // here
}

CASE(last_member_runs_into_the_next_element) { // no-crash
  struct Row {
    int id;
    int cells[2];
  }* const rows = calloc(2, sizeof *rows);
  rows[zero].cells[2 + zero] = 1; // here
}

CASE(last_member_runs_into_padding) { // no-crash
  struct Code {
    long number;
    char letters[3];
  }* const code = malloc(sizeof *code);
  strcpy(code->letters, "abc"); // here
}

__attribute__((noinline)) int checksum(const void* object, size_t size) {
  int sum = 0;
  for (const unsigned char* byte = object; size-- > 0;) sum += *byte++;
  return sum;
}

CASE(global_array_is_passed_as_bytes) { // no-crash
  sink = checksum(global.name, 9);      // here
}

CASE(global_array_takes_the_size_of_its_structure) { // no-crash
  memset(global.name, 0, sizeof global);             // here
}

CASE(global_array_is_kept_in_a_structure) { // no-crash
  struct {
    unsigned char* bytes;
  } view = {(unsigned char*)global.name};
  view.bytes[8 + zero] = 1; // here
}

CASE(initialised_global_starts_with_structures) { // no-crash
  static struct {
    struct Point {
      int x, y;
    } points[2];
    int counts[40];
  } shapes[2] = {{.counts = {1}}};
  struct Point* const point = shapes[1].points;
  point[2 + zero].x = 1; // here
}

static void* first_name = global.name;

CASE(global_pointer_starts_at_an_array) { // no-crash
  memset(first_name, 0, 9);               // here
}

#define WHOLE (&global)
#define NAME global.name

CASE(macro_names_a_global_array) { // no-crash
  memset(NAME, 0, sizeof global);  // here
}

CASE(call_names_a_global_and_its_array) {       // no-crash
  memmove(global.name, &global, sizeof global); // here
}

CASE(global_is_named_beside_its_array) { // verified
  assert(checksum(global.name, 8) == checksum(&global, sizeof global));
  memmove(WHOLE, global.name, 8), sink = checksum(WHOLE, sizeof global + checksum(global.name, 1));
  const void* const whole = &global;
  assert(checksum(whole, sizeof global) == 0);
}

CASE(bytes_of_the_whole) { // verified
  struct Account account;
  memset(&account, 0, sizeof account);
  fill(account.limits, 2);
  strcpy(account.name, "\1");
  memcpy(&global, &account, sizeof global + zero);
  assert(checksum(account.name, 8) == 1 && checksum(&global, sizeof global) == 3);
  memset(&global, 0, offsetof(struct Account, balance));
  struct {
    int kept, first, second;
  } counts = {1, 2, 3};
  memset(&counts.first, 0, 2 * sizeof(int));
  assert(checksum(&counts.kept, sizeof counts) == 1);
}

#define OWNER(pointer, type, member) ((type*)((char*)(pointer) - offsetof(type, member)))
__attribute__((noinline)) int balance_by_name(char* name) {
  return OWNER(name, struct Account, name)->balance;
}
__attribute__((noinline)) void close_by_limits(int* limits) {
  memset(OWNER(limits, struct Account, limits), 0, sizeof(struct Account));
}

CASE(steps_back_to_the_structure) { // verified
  struct Account account = {.balance = 3};
  assert(balance_by_name(account.name) == 3);
  assert(OWNER(&account.balance, struct Account, balance)->limits[1] == 0);
  close_by_limits(account.limits);
}

CASE(pointer_is_replaced_by_one_to_the_whole) { // verified
  static const void* volatile kept;
  struct Account account = {0};
  kept = account.name;
  assert(checksum(kept, 8) == 0);
  kept = &account;
  assert(checksum(kept, sizeof account) == 0);
}

CASE(flexible_members_and_unions) { // verified
  struct Open {
    int count;
    int items[];
  }* const open = malloc(sizeof *open + 3 * sizeof(int));
  struct One {
    _Alignas(16) int count;
    int items[1];
  }* const one = malloc(sizeof *one + 5 * sizeof(int));
  struct {
    union {
      int few[1];
      int many[3];
    };
    int after;
  } either;
  fill(open->items, 3);
  fill(one->items, 6);
  fill(either.few, 3);
  free(open);
  free(one);
}

#define NAME_OF(account) (account).name

CASE(macro_adds_the_name_of_the_array) {     // no-crash
  memset(NAME_OF(global), 0, sizeof global); // here
}

static void* const constant_name = global.name;

CASE(constant_stands_for_a_global_array) { // no-crash
  memset(constant_name, 0, sizeof global); // here
}

CASE(types_and_conditions_tell_the_whole) { // verified
  const struct {
    char* name;
    struct Account* account;
  } both = {.account = &global, .name = global.name};
  memset((&both + zero)->account, 0, sizeof global);
  memset(strlen(global.name) == 0 ? &global : NULL, 0, sizeof global);
}

CASE(enumerator_chooses_the_element) { // no-crash
  enum { guest, owner };
  static struct Account accounts[2];
  memmove(accounts, accounts + 1, sizeof *accounts);
  memset(&accounts[owner], 0, sizeof *accounts);
  memset(accounts[owner].name, 0, sizeof *accounts); // here
}

CASE(initialiser_names_a_global_and_its_array) { // no-crash
  void* parts[] = {&global, global.name};
  memset(parts[zero], 0, sizeof global);
  memset(parts[zero + 1], 0, sizeof global); // here
}

CASE(assertion_names_a_global_and_its_array) {                           // no-crash
  assert(checksum(&global, sizeof global) == checksum(global.name, 12)); // here
}

// ---- The first row

static int grid[3][2];

CASE(first_row_is_passed_on) { // no-crash
  // says: past the end of a row
  int local[3][2];
  fill(local[0], 3); // here
}

CASE(first_row_of_a_global_is_passed_on) { // no-crash
  // says: past the end of a row
  fill(grid[0], 3); // here
}

CASE(first_row_of_a_global_is_cleared) { // no-crash
  memset(*grid, 0, sizeof grid);         // here
}

CASE(element_past_the_first_row_is_passed_on) { // no-crash
  fill(&grid[0][zero + 2], 1);                  // here
}

CASE(row_is_reached_through_a_pointer) { // no-crash
  int(*row)[2] = grid + zero;
  fill(*row, 3); // here
}

CASE(sum_of_constants_leaves_the_first_row) { // no-crash
  *(grid[0] + 2) = 1;                         // here
}

CASE(row_is_reached_through_a_member) { // no-crash
  struct {
    int (*rows)[2];
  } view = {grid + zero};
  fill(*view.rows, 3); // here
}

CASE(index_leaves_a_row_of_variable_length) { // no-crash
  // says: past the end of a row
  int square[zero + 2][zero + 2];
  square[0][zero + 2] = 1; // here
}

CASE(matrix_of_variable_size_is_walked) { // verified
  const int size = zero + 2;
  int cube[size][size][size];
  fill(&cube[0][0][0], 8), fill((int*)cube, 8), fill(&cube[1][0][0], 4), fill(cube[1][1], 2);
  memset(&cube[0], 0, sizeof cube);
  assert(cube[zero][1][1] + cube[1][zero][1] == 0);
}

CASE(matrices_are_walked_whole) { // verified
  int cube[2][2][2];
  static struct {
    int cells[2][2];
    int after;
  } board;
  fill(&cube[0][0][0], 8), fill((int*)cube, 8), fill(&cube[1][0][0], 4), fill(cube[0][0], 2);
  fill(&grid[0][0], 6), fill((int*)grid, 6), fill(grid[0], 2);
  fill(&board.cells[0][0], 4), fill(board.cells[0], 2);
  memset(&grid[0], 0, sizeof grid);
  memmove(&grid[1], &grid[0], 2 * sizeof grid[0]);
  assert(checksum(grid, sizeof grid) == checksum(grid[0], sizeof *grid) + grid[0][1]);
  for (int* cell = &grid[0][0]; cell != &grid[2][2]; ++cell) *cell = grid[0][zero];
}

// ---- Runs of members

struct Header {
  int kind, length;
  long sent;
  short flags;
  char text[6];
} header;

__attribute__((noinline)) void wipe(void* bytes, size_t size) { memset(bytes, 0, size); }

CASE(scalar_takes_the_size_of_a_wider_type) { // no-crash
  // says: past the end of a member
  struct Header local;
  memset(&local.kind, 0, sizeof(long)); // here
}

CASE(first_scalar_of_a_global_takes_a_wider_variable) { // no-crash
  const long wide = zero;
  memcpy(&header.kind, &wide, sizeof wide); // here
}

CASE(wider_size_is_passed_on) { // no-crash
  struct Header local;
  wipe(&local.kind, sizeof(size_t)); // here
}

CASE(run_ends_inside_a_member) { // no-crash
  // says: ends inside another
  wipe(&header.length, 6 + zero); // here
}

CASE(run_starts_at_a_variable) { // no-crash
  struct Header local;
  int* const length = &local.length;
  memset(length, 0, 6); // here
}

CASE(run_from_an_inner_structure_ends_inside_a_member) { // no-crash
  struct {
    struct Header first, second;
  } pair;
  memset(&pair.first, 0, sizeof pair.first + 2); // here
}

CASE(run_is_as_long_as_a_number) { // incomplete
  // says: offsetof
  struct Header local;
  memset(&local.kind, 0, 8);
}

CASE(runs_take_whole_members) { // verified
  struct Header local;
  const size_t both = offsetof(struct Header, sent) - offsetof(struct Header, kind);
  memset(&local.kind, 0, both);
  wipe(&local.kind, sizeof local.kind + sizeof local.length);
  wipe(&header.kind, sizeof header);
  wipe(&local.length, sizeof local - offsetof(struct Header, length));
  memcpy(&header.sent, &local.sent, offsetof(struct Header, text) - offsetof(struct Header, sent));
  memcpy(&header.length, &local.length, 12);
  memcpy(&header.flags, &local.flags, sizeof local.flags + zero + 3);
  memcpy(&header.sent, &local.sent, sizeof(int));
}

// ---- Jumps over the gap

CASE(sum_of_integers_leaves_its_object) { // no-crash
  // says: far outside
  char* const small = malloc(8);
  char* const large = calloc(4096, 1);
  *(char*)((size_t)small + 5000 + zero) = 1; // here
}

CASE(sum_of_integers_is_kept_first) { // incomplete
  static volatile size_t place;
  place = (size_t)malloc(8);
  char* const large = calloc(4096, 1);
  place += 5000;
  *(char*)place = 1;
}

CASE(sum_of_integers_stays_inside) { // verified
  static volatile size_t place;
  char* const block = calloc(4096, 1);
  place = (size_t)block;
  place += 4000;
  *(char*)(place - 1000 - zero) = 1;
  assert(block[3000] == 1);
  free(block);
}

struct Task {
  char notes[400];
  struct Task* next;
};

CASE(head_of_a_list_is_taken_for_a_task) { // no-crash
  char* const neighbour = calloc(300, 1);
  struct Task** const head = calloc(1, sizeof *head);
  sink = *(char*)OWNER(head, struct Task, next); // here
}

CASE(small_block_is_taken_for_a_task) { // no-crash
  struct Task* const task = malloc(sizeof task);
  char* const neighbour = calloc(200, 1);
  task->next = NULL; // here
}

// ---- Alignment

CASE(number_at_an_odd_address) { // no-crash
  // says: not aligned
  char* const packet = calloc(16, 1);
  sink = *(int*)(packet + 1 + zero); // here
}

CASE(pointer_to_a_packed_member) { // no-crash
  struct __attribute__((packed)) {
    char kind;
    int size;
  } header;
  fill(&header.size, 1); // here
}

CASE(packed_structure_at_an_odd_address) { // verified
  struct __attribute__((packed)) Header {
    char kind;
    int size;
  };
  char packet[16] = {0};
  memcpy(&sink, packet + 1 + zero, sizeof sink);
  sink = ((struct Header*)(packet + 2 + zero))->size;
}
