// flags: -w
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>

#include "cases.h"
#include "together.hpp"

int global = 0;

void publish_and_write(std::memory_order store, std::memory_order load) {
  static std::atomic<int*> shared;
  together([=] { shared.store(static_cast<int*>(std::calloc(2, sizeof(int))), store); },
           [=] {
             if (int* const block = shared.load(load)) block[1] = 1;
           });
  std::free(shared);
}
CASE(allocation_is_not_ordered) { // no-data-race
  publish_and_write(std::memory_order_relaxed, std::memory_order_relaxed);
}
CASE(allocation_is_ordered) { // verified
  publish_and_write(std::memory_order_release, std::memory_order_acquire);
}

CASE(frees_a_global) { // no-crash
  // says: a global variable is given to free
  std::free(&global); // here
}

CASE(deletes_a_local) { // no-crash
  int local = 0;
  const std::unique_ptr<int> owner(&local);
}

CASE(frees_a_constant) { // no-crash
  // says: not allocated
  std::free(const_cast<char*>("text")); // here
}

CASE(frees_the_middle) { // no-crash
  // says: the middle
  std::free(static_cast<char*>(std::malloc(32)) + 16); // here
}

CASE(frees_twice) { // no-use-after-free
  void* const block = std::malloc(1);
  std::free(block); // here
  std::free(block); // here
}

CASE(frees_what_new_gave) { // no-crash
  // says: a block from new is given to free
  std::free(new int); // here
}

CASE(deletes_what_malloc_gave) {                      // no-crash
  delete static_cast<int*>(std::malloc(sizeof(int))); // here
}

CASE(deletes_an_array_as_one) { // no-crash
  // says: new[]
  delete new int[1]; // here
}

CASE(deletes_one_as_an_array) { // no-crash
  delete[] new int;             // here
}

CASE(destructor_is_not_virtual) { // no-crash
  // says: virtual destructor
  struct Base {
    int first;
  };
  struct Derived : Base {
    int second;
  };
  const Base* const object = new Derived;
  delete object; // here
}

CASE(reallocates_what_new_gave) {         // no-crash
  std::free(std::realloc(new int(1), 8)); // here
}

CASE(reallocates_a_freed_block) { // no-use-after-free
  void* const block = std::malloc(1);
  std::free(block);
  std::free(std::realloc(block, 8)); // here
}

CASE(writes_to_an_empty_block) {           // no-crash
  *static_cast<char*>(std::malloc(0)) = 1; // here
}

CASE(each_is_freed_in_its_own_way) { // verified
  struct Base {
    virtual ~Base() = default;
  };
  struct alignas(64) Derived : Base {
    std::string name;
  };
  const std::unique_ptr<Base> one = std::make_unique<Derived>();
  assert(reinterpret_cast<std::uintptr_t>(one.get()) % alignof(Derived) == 0);
  delete[] new Derived[2];
  delete[] new std::string[0];
  delete new (std::nothrow) int;
  std::free(std::realloc(std::aligned_alloc(64, 64), 100));
  std::free(std::malloc(0));
  std::free(nullptr);
}

CASE(impossible_sizes_fail) { // verified
  const std::size_t size = SIZE_MAX / 2 - global;
  assert(std::malloc(size) == nullptr && errno == ENOMEM && std::calloc(size, 4) == nullptr);
  assert(new (std::nothrow) char[size] == nullptr);
  void* const block = std::malloc(1);
  assert(std::realloc(block, size) == nullptr);
  std::free(block);
  try {
    delete[] new char[size];
    assert(false);
  } catch (const std::bad_alloc&) {
  }
}
