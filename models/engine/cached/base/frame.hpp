#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// What the pass knows about one call that may reach the scheduler. The byte size of each live
/// stack object follows in memory, as 32 bits.
struct CallSite {
  std::uint32_t value_count;
  std::uint32_t object_count;
  std::uint32_t calls_opaque_code;
};

/// One function's entry in the chain that says what a stopped thread can still use. Its live
/// values follow in memory, a word each, and then the addresses of its live stack objects.
struct Frame {
  const Frame* caller;
  const CallSite* site;
};

/// The innermost frame of the running thread. Instrumented code keeps it up to date.
extern "C" const Frame* ctlpool_top_frame;
/// An exception that is travelling up the frames by returns. Null whenever a thread stops.
extern "C" void* ctlpool_exception_in_flight;

} // namespace ctlpool::engine::cached
