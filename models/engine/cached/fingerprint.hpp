#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/cached/hasher.hpp"
#include "engine/cached/machine.hpp"

namespace ctlpool::engine::cached {

/// The order in which a state's fingerprint met the subjects. Two states with one fingerprint
/// differ only in which subject stands at each place.
struct SubjectOrder {
  std::array<std::uint16_t, max_subjects> numbers{}; // 0 for one that the state does not refer to
  Word key = 0;                                      // equal for equal orders
};

/// Hashes the state as a graph. Blocks and threads are numbered as a walk from the roots finds
/// them, and a pointer counts as (number, offset). States that differ only in addresses, in thread
/// slots or in which of two like subjects is where then get the same fingerprint.
class Fingerprinter {
public:
  explicit Fingerprinter(Machine& machine) : machine_(machine) {}

  /// Settles the machine and hashes its state. Never 0.
  Word take();

  /// These describe the state of the last take().
  [[nodiscard]] const SubjectOrder& subject_order() const { return order_; }
  [[nodiscard]] Word number_of_thread(int slot) const { return number_of(machine_.node_of(slot)); }

private:
  [[nodiscard]] Word number_of(const Node& node) const {
    return node.visit > epoch_ ? node.visit - epoch_ : 0;
  }
  void add_root(Node& node) { queue_[queued_++] = &node; }
  void walk();
  void add_remaining_threads();
  void add_unreachable_blocks();
  void add_notes();
  void add_race_history();
  [[nodiscard]] Word note_of(int slot) const;
  [[nodiscard]] Word rank_of(int slot) const;

  Machine& machine_;
  Hasher hasher_;
  SubjectOrder order_;
  Word epoch_ = 0; // a visit above this belongs to the current walk
  Word last_visit_ = 0;
  std::uint32_t unfound_blocks_ = 0;
  std::vector<Node*> queue_;
  std::size_t queued_ = 0;
  std::vector<int> slots_;
  std::vector<Stretch> stretches_;
};

} // namespace ctlpool::engine::cached
