// N threads each push a node onto Treiber's stack, and pop one.
#include "common.h"

struct Node {
  _Atomic(struct Node*) below;
  int value;
};

static struct Node nodes[N];
static _Atomic(struct Node*) top;

static void push(struct Node* node) {
  for (;;) {
    struct Node* seen = LOAD(top, relaxed);
    STORE(node->below, seen, relaxed);
    if (CAS(top, seen, node, release, relaxed)) return;
  }
}

static struct Node* pop(void) {
  for (;;) {
    struct Node* seen = LOAD(top, acquire);
    if (seen == NULL) return NULL;
    if (CAS(top, seen, LOAD(seen->below, relaxed), acquire, relaxed)) return seen;
  }
}

static void* work(void* number) {
  nodes[(intptr_t)number].value = 1;
  push(&nodes[(intptr_t)number]);
  struct Node* const node = pop();
  assert(node != NULL && node->value-- == 1);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, thread);
  join_all();
}
