#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "properties/programs/state.hpp"
#include "properties/programs/verdict.hpp"

namespace ctlpool::oracle {

/// One operation of one thread.
struct Move {
  enum class Cause : std::uint8_t { thread, time_out, spurious_wakeup };

  State after{};
  Cause cause{};
  std::optional<Fault> fault{};
  bool halts = false; // there is no state after it
};

/// What each operation means. Its functions throw Unfit.
class Semantics {
public:
  Semantics(const Program& program, Route route)
      : program_(program), route_(route), code_(instructions_of(program)) {}

  [[nodiscard]] State first_state() const;
  /// Appends every move that can follow.
  void add_moves(const State& state, std::vector<Move>& moves) const;

  static bool has_ended(const State& state) { return state.threads[0].phase == Phase::ended; }
  [[nodiscard]] bool leaks(const State& ended) const;
  [[nodiscard]] FinalState final_state(const State& ended) const;

private:
  [[nodiscard]] const Instruction& next_of(const State& state, int thread) const {
    return code_[thread][state.threads[thread].next];
  }
  void follow_jumps(State& state, int thread) const;
  void add_moves_of(const State& state, int thread, std::vector<Move>& moves) const;
  void add_wake_ups(const State& state, int thread, std::vector<Move>& moves) const;
  void add_notifications(const Move& move, const Statement& notification,
                         std::vector<Move>& moves) const;

  const Program& program_;
  Route route_;
  std::vector<Code> code_;
};

} // namespace ctlpool::oracle
