#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ctlpool::conformance {

/// Where the reference knowingly differs from the JDK, as far as a port can show it. One that has
/// an entry in the catalogue of races goes by that name.
enum class Departure : std::uint8_t {
  rollback_strands_task,
  dropped_future_hangs,
  accepts_without_thread,
  no_stand_in,
  after_execute_twice,
  discard_oldest_recurses,
  discard_oldest_without_terminate,
  prestart_without_end,
  factory_throws,
  terminated_throws,
};

struct DepartureText {
  std::string_view name;
  std::string_view in_the_jdk;
};

inline constexpr auto departure_texts = std::to_array<DepartureText>({
    {"rollback-strands-task",
     "a worker's slot is given back, and an accepted task stays queued for ever"},
    {"dropped-future-hangs", "the future of a task that was dropped never completes"},
    {"accepts-without-thread", "a task is accepted although no thread can be started for it"},
    {"no-stand-in", "the last worker cannot be replaced, and the queued tasks stay there"},
    {"after-execute-twice", "an afterExecute that throws is called again"},
    {"discard-oldest-recurses", "discard-oldest recurses without end when there is no older task"},
    {"discard-oldest-without-terminate",
     "discard-oldest empties the queue, and the pool never terminates"},
    {"prestart-without-end", "prestartAllCoreThreads goes on for as long as its threads time out"},
    {"factory-throws", "what the thread factory throws reaches the pool's caller"},
    {"terminated-throws", "what the terminated hook throws reaches the pool's caller"},
});

using Departures = std::bitset<departure_texts.size()>;

constexpr std::size_t index_of(Departure departure) { return static_cast<std::size_t>(departure); }

} // namespace ctlpool::conformance
