#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/cached/base/layout.hpp"
#include "engine/engine.hpp"

namespace ctlpool::engine::cached {

/// What a traced run keeps, so that a fault can name its parties. Such a run never backtracks.
class Tracing {
public:
  /// Gives a thread's vector clock.
  using ClockOf = std::span<const std::int32_t> (*)(int slot);

  Tracing(Observer& observer, ClockOf clock_of) : observer_(observer), clock_of_(clock_of) {}

  void restart(Address watched);

  /// These are called by the running thread, whose call stack they take.
  void report(const Event& event);
  void note_stop(int slot);
  /// For the next event.
  void note_lag(const Lag& lag) { lag_ = lag; }
  /// Keeps the access if it touches the watched word.
  void note_access(int slot, Address start, std::size_t size, Doing doing);

  [[nodiscard]] std::size_t events() const { return events_reported_; }
  [[nodiscard]] const CallStack& stopped_at(int slot) const { return stopped_at_.at(slot); }
  /// The last access to the watched word, after the one that it conflicts with. That is the latest
  /// which is not ordered before it, if there is such a one.
  [[nodiscard]] std::vector<Party> conflicting_accesses() const;
  /// Empty if the watched word has had none.
  [[nodiscard]] CallStack last_write() const;
  /// Where the watched word was allocated.
  [[nodiscard]] std::vector<Party> allocation() const;

private:
  struct Access {
    Address start;
    std::size_t size;
    std::int32_t time; // on its thread's clock, just before
    Party party;
  };

  Observer& observer_;
  ClockOf clock_of_;
  Address watched_ = 0;
  std::vector<Access> accesses_;
  std::size_t events_reported_ = 0;
  std::optional<Lag> lag_;
  std::array<CallStack, max_threads> stopped_at_;
};

} // namespace ctlpool::engine::cached
