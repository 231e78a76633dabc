#pragma once

#include <optional>
#include <vector>

#include "engine/cached/branching.hpp"

namespace ctlpool::engine::cached {

/// One step, and then every load whose result no longer matters.
///
/// Once a pool has stopped, a test of ctl against STOP gives the same answer whenever it is made.
/// In general: a load is settled if its thread would reach the same point in the same state on
/// every value that the atomic can still take. It then commutes with all that other threads can do,
/// so it is taken at once, and the states in which it is still to come are never stored.
class Stride {
public:
  explicit Stride(Machine& machine) : machine_(machine) {}

  /// Returns false if the run halted. Appends the machine's steps to `log`, if there is one.
  bool take(Transition& transition, Path* log = nullptr);

  /// Turns strides from the start of a run into the machine's own steps.
  Path spell_out(const Path& strides);

  /// These sum up the steps of the last stride.
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  [[nodiscard]] const std::optional<Outcome>& recorded() const { return recorded_; }
  [[nodiscard]] ThreadSet movers() const { return movers_; }

private:
  struct Memo {
    Word key = 0;
    bool is_settled = false;
  };

  bool take_early(int slot, Path* log);
  void absorb(const Transition& step, Path* log);
  bool waits_at_a_settled_load(int slot);
  bool gives_one_result(int slot, Word value);

  Machine& machine_;
  std::vector<Memo> memos_ = std::vector<Memo>(4096);
  Footprint footprint_;
  std::optional<Outcome> recorded_;
  ThreadSet movers_;
};

} // namespace ctlpool::engine::cached
