#pragma once

#include <dlfcn.h>
#include <unwind.h>

#include <cstdint>
#include <cstdlib>

#include "ctlpool/native/shared_objects.hpp"

namespace ctlpool::native {

/// Whether exit() is on this thread's stack. A handler for atexit() could run after the destructor
/// that asks, and a thread-local object with a destructor would make each new worker wait for the
/// loader's lock.
inline bool is_inside_exit() {
  struct Search {
    const void* exit = reinterpret_cast<const void*>(&std::exit);
    bool found = false;
  } search;
  // In a program that is not position-independent, that is the address of a stub.
  if (object_holding(search.exit).empty()) {
    if (const void* const real = dlsym(RTLD_NEXT, "exit")) search.exit = real;
  }
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* erased) {
        Search& own = *static_cast<Search*>(erased);
        own.found = _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(own.exit);
        return own.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

} // namespace ctlpool::native
