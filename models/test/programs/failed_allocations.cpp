// flags: -w
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "cases.h"
#include "together.hpp"

std::mutex mutex;
int count = 0;

// ---- Error paths that are wrong

CASE(frees_twice_on_the_error_path) { // no-use-after-free
  // says: an allocation fails
  void* const first = std::malloc(1);
  void* const second = std::malloc(1);
  if (second == nullptr) std::free(first);
  std::free(second);
  std::free(first); // here
}

CASE(realloc_loses_the_old_block) { // no-leak
  struct {
    void* items;
  } list{std::malloc(1)};
  list.items = std::realloc(list.items, 2);
  if (!list.items) return;
  std::free(list.items);
}

bool add_and_keep_the_lock() {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  char* const name = strdup("name");
  if (name == nullptr) return false;
  std::free(name);
  pthread_mutex_unlock(&lock);
  return true;
}

CASE(error_path_keeps_a_lock) { // no-deadlock
  add_and_keep_the_lock();
  std::thread(add_and_keep_the_lock).join();
}

void* allocate(std::size_t size) { return std::calloc(1, size); }

CASE(complains_and_goes_on) { // no-crash
  int* const number = static_cast<int*>(allocate(sizeof(int)));
  if (number == nullptr) std::puts("out of memory");
  *number = 1; // here
  std::free(number);
}

CASE(nothrow_new_is_not_tested) { // no-crash
  const std::unique_ptr<int> number(new (std::nothrow) int);
  *number.get() = 1; // here
}

CASE(exception_leaks_a_block) { // no-leak
  try {
    const int* const first = new int;
    const std::vector<int> second(1);
    delete first;
  } catch (const std::bad_alloc&) {
  }
}

void count_and_push(std::vector<int>& items) {
  ++count;
  items.push_back(1);
}

CASE(exception_breaks_an_invariant) { // assertions
  std::vector<int> items;
  try {
    count_and_push(items);
  } catch (const std::bad_alloc&) {
  }
  assert(count == items.size()); // here
}

// ---- Programs that are right, or that stop for lack of memory

struct Node {
  Node* next;
  char* name;
};

int push(Node** top) {
  const std::lock_guard lock(mutex);
  auto* const node = static_cast<Node*>(std::malloc(sizeof(Node)));
  char* const name = strdup("name");
  if (node == nullptr || name == nullptr) {
    std::free(node);
    std::free(name);
    return -1;
  }
  *node = {*top, name};
  *top = node;
  return 0;
}

Node* top = nullptr;

CASE(test_ignores_the_error) { // verified
  twice([] { push(&top); });
  assert(top->next->next == nullptr);
}

CASE(test_asserts_that_there_is_no_error) { // verified
  twice([] { assert(push(&top) == 0); });
  if (push(&top) == 0) ++count;
  assert(count == 1);
}

CASE(gives_up) { // verified
  void* const first = std::malloc(1);
  void* const second = std::malloc(1);
  assert(first && second);
  void* const third = allocate(1);
  if (!third) std::abort();
  if (push(&top) != 0) std::exit(1);
  for (void* block : {first, second, third}) std::free(block);
}

CASE(tests_a_pointer_only_later) { // verified
  top = static_cast<Node*>(std::malloc(sizeof(Node)));
  top->next = static_cast<Node*>(allocate(sizeof(Node)));
  while (top != nullptr) std::free(std::exchange(top, top->next));
}

CASE(handlers_for_anything_do_not_count) { // verified
  std::vector<int> items;
  try {
    count_and_push(items);
  } catch (const std::exception&) {
  } catch (...) {
  }
  assert(items.size() == 1);
}

CASE(handler_only_stops) { // verified
  try {
    std::thread first([] {});
    std::thread([] {}).join();
    first.join();
  } catch (const std::bad_alloc&) {
    std::exit(1);
  }
}

CASE(handler_ends_with_its_try) { // verified
  std::vector<int> items;
  try {
    items.push_back(1);
    ++count;
  } catch (const std::bad_alloc&) {
  }
  count_and_push(items);
  assert(count == items.size());
}

// ---- The option

CASE(any_failure_breaks_an_assertion) { // assertions --allocation-failures any
  handlers_for_anything_do_not_count();
}

CASE(any_failure_may_end_the_program) { // verified --allocation-failures any
  const std::vector<int> items(1);
  std::thread([] { delete new int; }).join();
}

CASE(no_failure_is_tried) { // verified --allocation-failures never
  frees_twice_on_the_error_path();
}
