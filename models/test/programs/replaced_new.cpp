#include <cstdlib>
#include <new>
#include <vector>

#include "cases.h"

int blocks = 0;

void* operator new(std::size_t size) {
  ++blocks;
  return std::malloc(size);
}
void operator delete(void* block) noexcept {
  --blocks;
  std::free(block);
}

CASE(other_forms_call_the_programs_own) { // verified
  const int before = blocks;
  {
    const std::vector<int> numbers(3);
    const int* const one = new (std::nothrow) int;
    assert(blocks == before + 2);
    delete one;
  }
  assert(blocks == before);
}
