#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// Where a program's block came from, which decides what may free it.
enum class Storage : std::uint8_t {
  unknown, // of a scenario, of the runtime or of unseen code: anything may free it
  from_malloc,
  from_new,
  from_new_array,
  global,
  local,
  of_a_thread,
  of_a_coroutine, // a local variable that may outlast a suspension
};

} // namespace ctlpool::engine::cached
