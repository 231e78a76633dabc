// What C programs do with their objects, rightly and wrongly.
// flags: -w
#include <alloca.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

#include "cases.h"

int zero = 0;
int sink = 0;

void* returns_nothing(void* argument) {}

void* result_of(void* (*body)(void*)) {
  pthread_t thread;
  void* result;
  pthread_create(&thread, NULL, body, NULL);
  pthread_join(thread, &result);
  return result;
}

CASE(missing_result_is_ignored) { // verified
  result_of(returns_nothing);
}

CASE(missing_result_is_tested) {              // no-uninitialised-read
  assert(result_of(returns_nothing) == NULL); // here
}

void* exits_with_a_local(void* argument) {
  int result = 1;
  pthread_exit(&result);
}

CASE(result_is_a_local) {                      // no-use-after-free
  sink = *(int*)result_of(exits_with_a_local); // here
}

CASE(mutex_is_not_initialised) {                       // no-uninitialised-read
  pthread_mutex_lock(malloc(sizeof(pthread_mutex_t))); // here
}

CASE(last_member_of_an_inner_structure) { // no-crash
  struct {
    struct {
      int count;
      int slots[2];
    } ring;
    int after;
  } queue = {0};
  queue.ring.slots[2 + zero] = 1; // here
}

CASE(copy_overlaps) { // no-crash
  // says: overlap
  char text[4] = "abc";
  memcpy(text, text + 1, 3); // here
}

CASE(copies_that_are_allowed) { // verified
  struct {
    char text[40];
  } name = {"abc"}, *same = &name + zero;
  name = *same;
  memmove(name.text, name.text + 1, 3);
  memcpy(name.text + 2, name.text, 2);
  assert(strcmp(name.text, "bcbc") == 0);
}

struct Link {
  struct Link* previous;
  struct Link* next;
};
struct Task {
  char name[200];
  int cost;
  struct Link link;
};
#define TASK_OF(pointer) ((struct Task*)((char*)(pointer) - offsetof(struct Task, link)))

CASE(intrusive_list_steps_back_from_its_head) { // verified
  static struct Link head;
  struct Task only;
  only.cost = 3;
  only.link.next = &head;
  head.next = &only.link;
  int sum = 0;
  for (struct Task* task = TASK_OF(head.next); &task->link != &head;
       task = TASK_OF(task->link.next))
    sum += task->cost;
  assert(sum == 3);
}

CASE(jumps_past_declarations) { // verified
  int round = 0;
again:;
  int pair[2];
  pair[zero] = round;
  assert(pair[zero] == round);
  if (++round < 3) goto again;
  switch (zero) {
    int skipped[3];
  case 0: skipped[zero] = 1; assert(skipped[zero] == 1);
  }
}

CASE(memory_from_alloca_lasts_to_the_return) { // verified
  char* text = NULL;
  if (zero == 0) text = alloca(zero + 3);
  for (int size = 1; size < 3; ++size) {
    int square[size][size];
    square[size - 1][size - 1] = size;
    text[size] = square[size - 1][size - 1];
  }
  assert(text[2] == 2);
}
