#pragma once

#include <array>
#include <optional>
#include <span>

#include "engine/cached/machine/scheduler.hpp"
#include "engine/cached/machine/stale_accesses.hpp"

namespace ctlpool::engine::cached {

/// The observer's side of a run: what it may ask for, and its share of the state.
class Observation final : public Control, Part {
public:
  Observation(const Surroundings& around, Observer& observer, const Scheduler& scheduler,
              const StaleAccesses& stale)
      : Part(around), observer_(observer), scheduler_(scheduler), stale_(stale),
        notes_(observer.memory()) {}

  void begin_step() {
    undo_.save(notes_.all.data(), notes_.all.size());
    recorded_.reset();
  }

  [[nodiscard]] const ObserverMemory& notes() const { return notes_; }
  /// Hashes of all the notes on that thread, and on the whole run.
  [[nodiscard]] Word note_on_thread(int slot) const;
  [[nodiscard]] Word note_on_run() const;
  /// What the last step added to the outcome.
  [[nodiscard]] const std::optional<Outcome>& recorded() const { return recorded_; }
  [[nodiscard]] std::span<const Node* const> subjects() const {
    return {subjects_.data(), subject_count_};
  }

  int current_thread() override { return threads_.current(); }
  void fail(int code, const std::function<std::string()>& describe) override;
  int choose(int count) override { return execution_.choose(count); }
  void peek(void (*look)(void*), void* argument) override;
  void peek_at_counters(void (*look)(void*), void* argument) override;
  void run_as_host(const std::function<void()>& action) override;
  void record(int subject, std::uint8_t value) override;
  void name_subject(int subject, const void* object) override;
  void memory_has_grown() override;
  bool has_a_pool_lagged() override { return stale_.has_a_pool_lagged(); }
  void free_subject(const void* object) override;
  void cut_off() override;
  void give_up(std::string_view phrase) override { execution_.reach_limit(phrase); }
  bool is_trying_a_value() override { return execution_.mode().unmerged; }

private:
  Observer& observer_;
  const Scheduler& scheduler_;
  const StaleAccesses& stale_;
  ObserverMemory notes_;
  std::optional<Outcome> recorded_;
  std::array<const Node*, max_subjects> subjects_{};
  std::size_t subject_count_ = 0;
};

} // namespace ctlpool::engine::cached
