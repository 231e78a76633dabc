#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ctlpool::conformance {

/// Where the reference knowingly differs from the JDK, as far as a port can show it.
enum class Departure : std::uint8_t {
  stranded_task,
  abandoned_future,
  no_thread,
  after_execute_once,
  discard_oldest_bounded,
  discard_oldest_terminates,
  factory_throws,
  terminated_throws,
};

struct DepartureText {
  std::string_view name;
  std::string_view in_the_jdk;
};

inline constexpr auto departure_texts = std::to_array<DepartureText>({
    {"stranded-task", "a worker's slot is given back, and an accepted task stays queued for ever"},
    {"abandoned-future", "the future of a task that was dropped never completes"},
    {"no-thread", "a task is accepted or left queued although no thread can be started"},
    {"after-execute-once", "an afterExecute that throws is called again"},
    {"discard-oldest-bounded", "discard-oldest recurses without end when there is no older task"},
    {"discard-oldest-terminates",
     "discard-oldest empties the queue, and the pool never terminates"},
    {"factory-throws", "what the thread factory throws reaches the pool's caller"},
    {"terminated-throws", "what the terminated hook throws reaches the pool's caller"},
});

using Departures = std::bitset<departure_texts.size()>;

constexpr std::size_t index_of(Departure departure) { return static_cast<std::size_t>(departure); }

} // namespace ctlpool::conformance
