#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/state/knowledge.hpp"
#include "engine/cached/state/subject_order.hpp"
#include "engine/cached/state/summaries.hpp"

namespace ctlpool::engine::cached {

/// Hashes the state as a graph. Blocks and threads are numbered as a walk from the roots finds
/// them, and a pointer counts as (number, offset). States that differ only in addresses, in thread
/// slots or in which of two like subjects is where then get the same fingerprint.
class Fingerprinter {
public:
  Fingerprinter(Machine& machine, Summaries& summaries)
      : machine_(machine), summaries_(summaries), knowledge_(machine) {}

  /// Settles the summaries and hashes the state. Never 0.
  Word take();

  /// These describe the state of the last take().
  [[nodiscard]] const SubjectOrder& subject_order() const { return order_; }
  [[nodiscard]] Word number_of_thread(int slot) const {
    return number_of(machine_.threads.node_of(slot));
  }

private:
  [[nodiscard]] PlaceNames names() const { return {machine_, epoch_}; }
  [[nodiscard]] Word number_of(const Node& node) const { return names().number_of(node); }
  void add_root(Node& node) { queue_[queued_++] = &node; }
  void walk();
  void add_fixed_blocks();
  void add_remaining_threads();
  void add_unreachable_blocks();
  void add_all_blocks();
  void add_placement();
  void add_notes();
  void add_old_values();
  [[nodiscard]] Word rank_of(int slot) const;

  Machine& machine_;
  Summaries& summaries_;
  Knowledge knowledge_;
  Hasher hasher_;
  SubjectOrder order_;
  Word epoch_ = 0; // a visit above this belongs to the current walk
  Word last_visit_ = 0;
  std::uint32_t unfound_blocks_ = 0;
  std::vector<Node*> queue_;
  std::size_t queued_ = 0;
};

} // namespace ctlpool::engine::cached
