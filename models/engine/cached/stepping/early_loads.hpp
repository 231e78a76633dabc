#pragma once

#include <optional>
#include <vector>

#include "engine/cached/stepping/own_state.hpp"

namespace ctlpool::engine::cached {

/// Finds the loads whose moment no longer matters.
///
/// Once a pool has stopped, a test of ctl against STOP gives the same answer whenever it is made.
/// In general: a load is settled if its thread would reach the same point in the same state on
/// every value that the atomic can still take. It then commutes with all that other threads can do,
/// so it may be taken at once, and the states in which it is still to come need not be stored.
class EarlyLoads {
public:
  EarlyLoads(Machine& machine, Summaries& summaries) : machine_(machine), summaries_(summaries) {}

  /// It may try the load, and take it back.
  bool waits_at_a_settled_load(int slot);

  /// After a step, calls `take_one(thread)` for each of `loaders()` for as long as it takes a load.
  template <class Loaders, class TakeOne> static void take_all(Loaders loaders, TakeOne take_one) {
    ThreadSet untried = ThreadSet::all();
    for (int left = 16; left > 0;) { // a thread may spin on a settled load for ever
      const ThreadSet waiting = loaders() & untried;
      if (waiting.empty()) return;
      if (take_one(waiting.first())) --left;
      else untried.remove(waiting.first());
    }
  }

private:
  struct Memo {
    Word key = 0;
    bool is_settled = false;
  };

  [[nodiscard]] const AtomicUse* pending_load(int slot) const;
  bool gives_one_result(int slot, AtomicUse load, Word value);
  std::optional<Word> result_of(int slot, const AtomicUse& load, Word value);

  Machine& machine_;
  Summaries& summaries_;
  std::vector<Memo> memos_ = std::vector<Memo>(4096);
  OwnStates own_states_{machine_, summaries_};
};

} // namespace ctlpool::engine::cached
