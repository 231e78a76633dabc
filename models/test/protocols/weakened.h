// Comes before a program that is built with weakened.patch.
#include <atomic>
#include <cstring>

extern "C" char** ctlpool_arguments() noexcept;

#define UNLESS_WEAKENED(name, order, weaker)                                                       \
  (std::strcmp(ctlpool_arguments()[1], #name) == 0 ? std::memory_order_##weaker                    \
                                                   : std::memory_order_##order)
