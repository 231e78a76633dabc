#pragma once

#include <optional>
#include <string>

#include "engine/cached/machine/outlook.hpp"
#include "engine/cached/time/box_bytes.hpp"

namespace ctlpool::engine::cached {

/// The operations of a program on time. docs/time.md explains the model, and abi/time_abi.hpp each
/// call.
class Clock : Part {
public:
  Clock(const Surroundings& around, const Outlook& outlook) : Part(around), outlook_(outlook) {}

  // ---- For the running thread

  Word read(bool is_shown);
  Word read_settable();
  Word start_wait();
  void end_wait(bool is_tracked_sleep);
  void pass(Word deadline);
  void add_uptime(Nanoseconds duration) { timeline_.add_uptime(duration); }
  void before_calculation();
  Word calculate(BoxedInstruction instruction, Word left, Word right, Word plain_result);
  Word unknown_time();
  [[nodiscard]] bool is_box(Word bits, NumberFormat format = NumberFormat::int64) const {
    return calculator_.is_box(bits, format);
  }
  std::int64_t constant_part(Word bits);
  void require_number(Word bits, NumberFormat format);
  void require_bytes(const void* start, std::size_t size);
  void note_plain(Word bits) { calculator_.note_plain(bits); }
  [[nodiscard]] BoxBytes& bytes() { return bytes_; }

  // ---- For the engine

  void restart() { timeline_.restart(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Timeline& timeline() { return timeline_; }
  /// The share of the state, which is 0 if the run has not used the clock.
  [[nodiscard]] Word hash() const {
    return timeline_.is_untouched() ? 0 : timeline_.hash(held(-1));
  }
  /// After an unreduced run: in words, readings of the clock that lead to it. It is empty if there
  /// is nothing to tell, and none if no such readings were found.
  [[nodiscard]] std::optional<std::string> describe_readings() const;

private:
  /// The variables of all the boxes in the state.
  [[nodiscard]] TimeVariables held(int running_thread) const;
  [[nodiscard]] TimeVariables held_in(const void* start, std::size_t size) const;
  TimeVariables begin_on_timeline();

  const Outlook& outlook_;
  Timeline timeline_{undo_, execution_, assumptions_, program_.run_days* one_day};
  Calculator calculator_{timeline_, execution_};
  BoxBytes bytes_{memory_.heap, calculator_, execution_};
};

} // namespace ctlpool::engine::cached
