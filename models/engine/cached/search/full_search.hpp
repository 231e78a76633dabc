#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "engine/cached/search/state_space.hpp"
#include "engine/cached/search/traps.hpp"
#include "engine/cached/state/outcome_sets.hpp"
#include "engine/cached/state/state_table.hpp"

namespace ctlpool::engine::cached {

/// Visits every state, depth first, and finds strongly connected components on the way (Tarjan).
/// A state from which no end can be reached without luck is a livelock.
///
/// A state enters the table only when its whole component is finished. So the table is all the
/// progress that there is: the search can start again from the root at little cost, and several
/// processes can fill one table, each in an order of its own.
class FullSearch {
public:
  /// A nonzero `seed` shuffles the order.
  FullSearch(StateSpace& space, StateTable& finished, OutcomeSets& sets, unsigned seed = 0);

  /// Starts from the root. Needed after anything else has used the stepper.
  void restart();
  /// For as long as so many steps of the real code would take. It may stop sooner if an assumption
  /// is refuted, and then needs a restart.
  Pause run(std::uint64_t steps);

  [[nodiscard]] const Finding& finding() const { return finding_; }
  [[nodiscard]] OutcomeSets::Id outcomes() const { return root_outcomes_; }
  [[nodiscard]] std::size_t open_states() const { return open_.size(); }

private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  /// A state on the current path.
  struct Visit {
    std::uint32_t index; // in open_
    std::uint32_t lowest_reached;
    std::uint32_t transitions_taken = 0;
    OutcomeSets::Id outcomes = OutcomeSets::no_outcome;
    OutcomeSets::Packed recorded = 0; // by the current transition
    bool was_lucky = false;
  };

  /// A state whose component is not finished.
  struct OpenState {
    Word fingerprint;
    std::uint32_t next_in_chain;
    std::uint32_t parent;  // from which it was first reached,
    std::uint32_t ordinal; // by so many transitions out of that,
    std::uint32_t shuffle; // and the order of its own
    SubjectOrder order;
  };

  /// A cycle that came back to an open state with the subjects in other places.
  struct Symmetry {
    std::uint32_t index;
    SubjectOrder order;
  };

  void explore_arrival();
  Path path_to(std::uint32_t index);
  void push();
  bool pop();
  void close_component(Visit& root);
  void reach(OutcomeSets::Id outcomes);
  void link(std::uint32_t index);
  [[nodiscard]] std::uint32_t find_open(Word fingerprint) const;

  StateSpace& space_;
  StateTable& finished_;
  OutcomeSets& sets_;
  bool shuffles_;
  std::minstd_rand random_;

  std::vector<Visit> path_;
  std::vector<OpenState> open_;
  std::vector<std::uint32_t> chains_; // a hash index over open_
  std::vector<Symmetry> symmetries_;
  Traps traps_;
  Finding finding_;
  OutcomeSets::Id root_outcomes_ = OutcomeSets::no_outcome;
};

} // namespace ctlpool::engine::cached
