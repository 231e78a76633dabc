#pragma once

#include <cstdint>

namespace ctlpool::scenario {

/// What a thread is in the middle of, as far as that decides a task's fate or explains a hang.
enum class Activity : std::uint8_t {
  nothing_special,
  rejecting, // inside the rejection handler
  removing,
  returning, // destroying the tasks that shutdown_now returned
  getting,
  prestarting, // all core threads
};

} // namespace ctlpool::scenario
