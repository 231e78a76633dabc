// A program with a constant that lies among the addresses of the model's heap.
#include <stdlib.h>

#include "cases.h"

volatile unsigned long pattern = 0x5a5a5a5aa5a5a5a5;

CASE(no_block_lies_there) { // verified
  free(malloc(1000));
  assert(pattern != 0);
}

CASE(a_block_lies_there) { // incomplete
  // says: equals an address
  assert(malloc(400000) != NULL && pattern != 0);
}
