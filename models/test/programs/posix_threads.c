// Joins, keys, and the ways in which a thread or the process ends.

#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>

#include "cases.h"
#include "together.h"

static int data;
static void nothing(void) {}

CASE(detached_thread_is_joined) { // no-crash
  // says: joined after it was joined or detached
  const pthread_t other = start(nothing);
  pthread_detach(other);
  pthread_join(other, NULL); // here
}

CASE(thread_is_detached_twice) { // no-crash
  // says: detached after it was joined or detached
  pthread_attr_t attributes;
  pthread_t other;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_create(&other, &attributes, call_body, nothing);
  pthread_detach(other); // here
}

CASE(errors) { // verified
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  assert(pthread_attr_setdetachstate(&attributes, 2) == EINVAL);
  assert(pthread_attr_setstacksize(&attributes, 100) == EINVAL);
  assert(pthread_join(pthread_self(), NULL) == EDEADLK);
  assert(pthread_setname_np(pthread_self(), "sixteen letters!") == ERANGE);
}

static pthread_t known;
static void read_own_id(void) { data = pthread_equal(known, pthread_self()); }

CASE(thread_starts_before_its_id_is_stored) { // no-data-race
  pthread_create(&known, NULL, call_body, read_own_id);
  pthread_join(known, NULL);
}

static void write_data(void) { data = 1; }
static void start_a_writer(void) { pthread_detach(start(write_data)); }
static void expect_data(void) { assert(data == 1); }
static void expect_no_data(void) { assert(data == 0); }

CASE(main_exits_after_its_joins) { // verified
  run_together(nothing, write_data);
  pthread_exit(NULL);
}

CASE(handlers_wait_for_the_last_thread) { // verified
  atexit(expect_data);
  start(start_a_writer);
  pthread_exit(NULL);
}

CASE(handlers_run_after_main_exits) { // assertions
  atexit(expect_no_data);
  start(write_data);
  pthread_exit(NULL);
}

static void join_main(void) {
  void* result = NULL;
  assert(pthread_join(known, &result) == 0 && result == &data && data == 1);
}

CASE(main_is_joined) { // verified
  known = pthread_self();
  start(join_main);
  data = 1;
  pthread_exit(&data);
}

CASE(main_is_joined_and_joins) { // no-deadlock
  known = pthread_self();
  pthread_join(start(join_main), NULL);
}

static void leave(void) { exit(0); }

CASE(handler_calls_exit) { // no-crash
  // says: exit() is called while the program exits
  atexit(leave);
}

CASE(two_threads_call_exit) { // no-crash
  // says: two threads call exit()
  run_together(leave, leave);
}

static void first_to_run(void) { assert(data++ == 0); }
static void second_to_run(void) { assert(data++ == 1); }
static void last_to_run(void) { assert(data != 2); }
static void register_second(void) { atexit(second_to_run); }

CASE(handlers_of_all_threads_run_newest_first) { // assertions
  // says: data != 2
  atexit(last_to_run);
  pthread_join(start(register_second), NULL);
  atexit(first_to_run);
}

static void write_register_and_hint(void) {
  data = 1;
  atexit(nothing);
  give_hint();
}
static void register_and_read(void) {
  if (!has_hint()) return;
  atexit(nothing);
  expect_data();
}

CASE(atexit_orders_nothing) { // no-data-race
  run_together(write_register_and_hint, register_and_read);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static void write_pass_and_hint(void) {
  data = 1;
  pthread_once(&once, nothing);
  give_hint();
}
static void pass_and_read(void) {
  if (!has_hint()) return;
  pthread_once(&once, nothing);
  expect_data();
}

CASE(finished_once_orders_nothing) { // no-data-race
  pthread_once(&once, nothing);
  run_together(write_pass_and_hint, pass_and_read);
}

static pthread_key_t key;
static pthread_key_t other_key;
static void set_key(void) { pthread_setspecific(key, &data); }
static void set_both_keys(void) {
  set_key();
  pthread_setspecific(other_key, &data);
}
static void count_value(void* value) { ++*(int*)value; }
static void expect_a_count(void* value) { assert(*(int*)value == 1); }
static void set_again(void* value) {
  count_value(value);
  set_key();
}

CASE(key_was_never_created) { // no-crash
  // says: a key is used, and was never created
  pthread_key_create(&other_key, NULL);
  set_key();
}

CASE(key_is_used_after_its_deletion) { // no-crash
  pthread_key_create(&key, NULL);
  pthread_key_delete(key);
  pthread_getspecific(key); // here
}

CASE(relies_on_the_order_of_keys) { // assertions
  pthread_key_create(&key, count_value);
  pthread_key_create(&other_key, expect_a_count);
  pthread_join(start(set_both_keys), NULL);
}

CASE(relies_on_the_reverse_order_of_keys) { // assertions
  pthread_key_create(&key, expect_a_count);
  pthread_key_create(&other_key, count_value);
  pthread_join(start(set_both_keys), NULL);
}

CASE(value_that_is_set_again_has_four_turns) { // verified
  pthread_key_create(&key, set_again);
  pthread_join(start(set_key), NULL);
  assert(data == 4);
}

static void set_and_delete(void) {
  set_key();
  pthread_key_delete(key);
}

CASE(deleted_key_has_no_destructor) { // verified
  pthread_key_create(&key, count_value);
  pthread_join(start(set_and_delete), NULL);
  expect_no_data();
}

CASE(return_from_main_leaves_its_keys) { // verified
  atexit(expect_no_data);
  pthread_key_create(&key, count_value);
  set_key();
}

CASE(pthread_exit_in_main_runs_its_keys_and_cleanups) { // verified
  atexit(expect_data);
  pthread_key_create(&key, expect_a_count);
  set_key();
  pthread_cleanup_push(count_value, &data);
  pthread_exit(NULL);
  pthread_cleanup_pop(0);
}

static void rest(void) {}

CASE(thread_is_named_after_its_join) { // no-crash
  const pthread_t thread = start(rest);
  assert(pthread_setname_np(thread, "early") == 0);
  pthread_join(thread, NULL);
  pthread_setname_np(thread, "late"); // here
}

static void run_on_a_stack_of(size_t size, void (*body)(void)) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  assert(pthread_attr_setstacksize(&attributes, size) == 0);
  pthread_create(&thread, &attributes, call_body, (void*)body);
  pthread_join(thread, NULL);
}

static void use_a_large_buffer(void) {
  char buffer[40000];
  assert(strlen(strcpy(buffer, "text")) == 4);
}

static int depth_of(int levels) { return levels == 0 ? 0 : 1 + depth_of(levels - 1); }
static void recurse_deeply(void) { assert(depth_of(5000) == 5000); }

CASE(buffer_overflows_a_small_stack) { // no-crash
  // says: overflow the stack that it has asked for
  run_on_a_stack_of(32768, use_a_large_buffer);
}

CASE(calls_may_overflow_a_small_stack) { // incomplete
  // says: may fill the stack
  run_on_a_stack_of(32768, recurse_deeply);
}

CASE(stacks_are_large_enough) { // verified
  run_on_a_stack_of(16384, rest);
  run_on_a_stack_of(131072, use_a_large_buffer);
}

// ---- Leaks at the other ends of a process

static void lose_a_block(void) {
  char* const block = malloc(24);
  block[0] = 1;
}

static void* lose_it_in_a_thread(void* unused) {
  lose_a_block();
  return unused;
}

static void* give_back(void* argument) { return argument; }
static void* exit_in_a_thread(void* unused) { exit(unused != NULL); }

static void leave_with(char* block) {
  block[0] = 1;
  exit(0);
}

CASE(block_is_lost_before_exit) { // no-leak
  // says: 24 bytes
  lose_a_block();
  exit(0);
}

CASE(pointer_is_overwritten_before_a_quick_exit) { // no-leak
  // says: 24 bytes
  char* block = malloc(24);
  block = malloc(8);
  _Exit(0);
}

CASE(block_is_lost_after_the_main_thread_has_left) { // no-leak
  // says: 24 bytes
  pthread_t thread;
  pthread_create(&thread, NULL, lose_it_in_a_thread, NULL);
  pthread_exit(NULL);
}

CASE(variables_in_scope_at_exit_hold_their_blocks) { // verified
  char* const unused = malloc(8);
  char* several[2] = {malloc(8), unused};
  several[1] = malloc(8);
  pthread_t thread;
  pthread_create(&thread, NULL, give_back, NULL);
  leave_with(malloc(8));
}

CASE(variables_of_another_thread_hold_their_blocks) { // verified
  char* const block = malloc(8);
  block[0] = 1;
  pthread_t thread;
  pthread_create(&thread, NULL, exit_in_a_thread, NULL);
  pthread_join(thread, NULL);
}

CASE(threads_need_no_join_after_the_main_thread_has_left) { // verified
  pthread_t thread;
  pthread_create(&thread, NULL, give_back, NULL);
  pthread_exit(NULL);
}
