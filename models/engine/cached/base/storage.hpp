#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// Where a program's block came from, which decides what may free it.
enum class Storage : std::uint8_t {
  unknown, // of a scenario, of the runtime or of unseen code: anything may free it
  from_malloc,
  from_new,
  from_new_array,
  from_mmap,
  global,
  local,
  of_a_thread,
  of_a_coroutine, // a local variable that may outlast a suspension
};

/// A program may make any object there, and need not say so.
constexpr bool is_untyped(Storage storage) {
  return storage == Storage::from_malloc || storage == Storage::from_mmap;
}

} // namespace ctlpool::engine::cached
