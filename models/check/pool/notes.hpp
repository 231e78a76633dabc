#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ctlpool/ctl.hpp"
#include "engine/notes.hpp"

// All that is remembered about one pool. The note on the pool and those on its threads are part of
// every state, so each forgets what no later verdict can depend on, and none has a bit of padding.
namespace ctlpool::check {

/// It is all zero while the pool is not watched.
struct alignas(8) PoolNote {
  [[nodiscard]] Ctl ctl() const { return Ctl{ctl_bits ^ bits_of_running}; }
  void set_ctl(Ctl to) { ctl_bits = static_cast<std::int32_t>(to) ^ bits_of_running; }

  static constexpr auto bits_of_running = static_cast<std::int32_t>(Ctl::running);
  std::int32_t ctl_bits = 0;
  bool is_watched = false;
  bool stop_has_returned = false;
  bool terminated_hook_ran = false;
  std::uint8_t unused = 0;
};

/// Where a worker is around a task.
enum class Phase : std::uint8_t { between_tasks, before_task, in_task, after_task };

/// How much looser than now the settings have been since a thread read ctl. 255 stands for more.
struct Slack {
  std::uint8_t floor = 0;   // time-outs may take the count this much lower
  std::uint8_t ceiling = 0; // and increments this much higher
};

/// Where a thread is in the queue's take. Only a synchronous queue tells when it is waiting.
enum class Take : std::uint8_t { none, begun, waiting };

/// What a worker has seen that lets it leave.
enum class Idleness : std::uint8_t {
  none,
  timed_out,
  overdue, // and all that it has seen since says that it is not needed
  drained, // the queue, after a shutdown
};

/// One thread's part in one pool. It is all zero for a thread that has none.
struct alignas(8) PoolThreadNote {
  Phase phase = Phase::between_tasks;
  std::uint8_t reservations = 0; // places in the count for threads that it has yet to start
  Slack slack{};
  bool is_worker : 1 = false;
  bool is_counted : 1 = false; // it has a place of its own
  bool was_killed : 1 = false; // by an exception
  bool saw_interrupt : 1 = false;
  bool has_own_interrupt : 1 = false; // one that is not the pool's has reached its task
  bool is_bystander : 1 = false;      // it never moves the count, so it needs no slack
  Take take : 2 = Take::none;
  Idleness idleness : 2 = Idleness::none;
  bool may_time_out : 1 = false; // in this take
  bool outwaits_keep_alive : 1 = false;
  bool is_deciding : 1 = false;    // it has read ctl, and has yet to wait, run a task or leave
  bool settings_moved : 1 = false; // meanwhile
  bool owes_replacement : 1 = false;
  std::uint32_t unused : 17 = 0;

  void forget_idleness() {
    idleness = Idleness::none;
    is_deciding = settings_moved = false;
  }
  [[nodiscard]] bool is_idle() const { return is_counted && phase == Phase::between_tasks; }
};

/// The settings that a pool keeps in atomics.
enum class Setting : std::uint8_t { core, max, core_may_time_out, keep_alive };
inline constexpr std::size_t setting_count = 4;

/// What the model's heap holds as well, so that the state need not.
struct PoolFacts {
  const void* pool = nullptr;
  std::size_t size = 0;
  void (*look)(void* view) = nullptr;
  const void* queue = nullptr;
  bool has_library_queue = false; // all of whose calls are seen
  std::array<const void*, setting_count> setting_addresses{};
  std::array<std::int64_t, setting_count> settings{};
  std::int64_t highest_max = 0;
  std::size_t number = 0; // in a trace
};

struct PoolNotes {
  PoolNote pool{};
  engine::ThreadNotes<PoolThreadNote> threads{};
  PoolFacts facts{};
};

static_assert(sizeof(PoolNote) == 8 && sizeof(PoolThreadNote) == 8);

} // namespace ctlpool::check
