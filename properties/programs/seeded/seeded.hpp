#pragma once

#include <cstdlib>
#include <cstring>

// All the patches here go into one copy of the engine, so that it is compiled only once. The
// variable SEEDED_BUG names the one that is switched on.
#define SEEDED(name)                                                                               \
  ([] {                                                                                            \
    static const char* const chosen = std::getenv("SEEDED_BUG");                                   \
    static const bool is_on = chosen != nullptr && std::strcmp(chosen, name) == 0;                 \
    return is_on;                                                                                  \
  }())
