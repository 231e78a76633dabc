#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/cached/hasher.hpp"
#include "engine/cached/machine.hpp"

namespace ctlpool::engine::cached {

/// The subjects that a state refers to, in the order in which its fingerprint met them. Two states
/// with one fingerprint differ only in which subject stands at each place.
struct SubjectOrder {
  std::array<std::uint8_t, max_subjects> subjects{};
  std::uint8_t count = 0;
  Word key = 0; // equal for equal orders
};

/// Hashes the state as a graph. Blocks and threads are numbered as a walk from the first thread
/// finds them, and a pointer counts as (number, offset). States that differ only in addresses, in
/// thread slots or in which of two like subjects is where then get the same fingerprint.
class Fingerprinter {
public:
  /// Without `renames`, an address or a slot stands for itself. That is for the audit.
  explicit Fingerprinter(Machine& machine, bool renames = true)
      : machine_(machine), renames_(renames) {}

  /// Settles the machine and hashes its state. Never 0.
  Word take();

  /// These describe the state of the last take().
  [[nodiscard]] const SubjectOrder& subject_order() const { return order_; }
  [[nodiscard]] Word number_of_thread(int slot) const {
    return machine_.alive().has(slot) ? thread_visits_[slot] - epoch_ : 0;
  }

private:
  Word rename(Address pointer);
  void find_block(Block& block);
  void find_thread(int slot);
  void drain();
  void add_block(const Block& block);
  void add_thread(int slot);
  void add_remaining_threads();
  void add_unreachable_blocks();
  [[nodiscard]] Word contents_of(const Block& block) const;
  [[nodiscard]] Word contents_of(int slot) const;
  [[nodiscard]] Word rank_of(int slot) const;

  Machine& machine_;
  bool renames_;
  Hasher hasher_;
  SubjectOrder order_;
  Word epoch_ = 0; // a visit above this belongs to the current walk
  std::array<Word, max_threads> thread_visits_{};
  ThreadSet unfound_threads_;
  std::uint32_t unfound_blocks_ = 0;
  std::vector<Address> found_; // the address of a Block, or a thread's slot
  std::size_t found_count_ = 0;
  std::size_t hashed_count_ = 0;
};

} // namespace ctlpool::engine::cached
