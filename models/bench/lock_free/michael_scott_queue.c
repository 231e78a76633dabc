// N threads each put a node into Michael and Scott's queue, and take a value out.
#include "common.h"

struct Node {
  _Atomic(struct Node*) next;
  int value;
};

static struct Node nodes[N + 1];
static _Atomic(struct Node*) head = &nodes[N];
static _Atomic(struct Node*) tail = &nodes[N];

static void put(struct Node* node) {
  for (;;) {
    struct Node* last = LOAD(tail, acquire);
    struct Node* next = LOAD(last->next, acquire);
    if (next != NULL) {
      CAS(tail, last, next, release, relaxed);
    } else if (CAS(last->next, next, node, release, relaxed)) {
      CAS(tail, last, node, release, relaxed);
      return;
    }
  }
}

/// 0 if the queue seems empty.
static int take(void) {
  for (;;) {
    struct Node* first = LOAD(head, acquire);
    struct Node* const next = LOAD(first->next, acquire);
    if (next == NULL) return 0;
    if (CAS(head, first, next, release, relaxed)) return next->value;
  }
}

static void* work(void* number) {
  nodes[(intptr_t)number].value = 1;
  put(&nodes[(intptr_t)number]);
  assert(take() <= 1);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, thread);
  join_all();
}
