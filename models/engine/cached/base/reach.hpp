#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/cached/base/node.hpp"

namespace ctlpool::engine::cached {

/// A node's place in the shared part of a state, from 1.
using SharedNumber = std::uint32_t;

/// Accesses to shared words that no lockset protects. Words may share a bit.
struct Touches {
  /// A fixed block needs no number: it has 0, and the word's address is the offset.
  void add(SharedNumber number, Word offset, bool is_written) {
    const Word place = (Word{number} << 40U) + offset / word_size;
    (is_written ? writes : reads) |= Word{1} << (place * 0x9e3779b97f4a7c15 >> 58U);
  }
  void add(const Touches& other) {
    reads |= other.reads;
    writes |= other.writes;
  }
  [[nodiscard]] bool may_race_with(const Touches& other) const {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)) != 0;
  }
  bool operator==(const Touches&) const = default;

  Word reads = 0;
  Word writes = 0;
};

/// Which other threads a step has looked at. It sees only their faces: see Split.
enum class Glance : std::uint8_t { nobody, waiters, everybody };

/// Follows one step, to tell whether it uses more than the shared part and its own thread's.
class Reach {
public:
  struct Report {
    Glance glance = Glance::nobody;
    bool has_strayed = false; // it has used something else
    bool has_stored = false;  // to an atomic that others may load
    Touches leading{};        // up to where it commits
    Touches all{};
  };

  /// Forgets all claims.
  void renew_claims() { first_claim_ = last_first_claim += claims_a_round; }
  /// These give the steps that follow the right to use a block.
  void claim_own(Node& node) const { node.claim = first_claim_ + own; }
  void claim_fixed(Node& node) const { node.claim = first_claim_; }
  void claim_shared(Node& node, SharedNumber number) const { node.claim = first_claim_ + number; }

  void start() {
    report_ = {};
    is_on_ = true;
  }
  Report stop() {
    is_on_ = false;
    return report_;
  }
  [[nodiscard]] bool is_on() const { return is_on_; }

  // ---- For the machine

  void stray() { report_.has_strayed = true; }
  void note_store() { report_.has_stored = true; }
  void glance_at(Glance glance) { report_.glance = std::max(report_.glance, glance); }
  /// Of a block from before the step.
  void note_use(const Node& node) {
    report_.has_strayed |= node.claim - first_claim_ >= claims_a_round;
  }
  void note_touch(const Node& node, Address start, Address word, bool writes, bool is_leading) {
    const Word number = node.claim - first_claim_;
    if (number >= own) return;
    Touches touch;
    touch.add(static_cast<SharedNumber>(number), number == 0 ? word : word - start, writes);
    report_.all.add(touch);
    if (is_leading) report_.leading.add(touch);
  }

private:
  static constexpr Word claims_a_round = 2 * most_blocks;
  static constexpr Word own = claims_a_round - 1;
  // Nodes keep their last claim, so this rises across all the searches of a process.
  static inline Word last_first_claim = 0;

  Word first_claim_ = 0;
  bool is_on_ = false;
  Report report_;
};

} // namespace ctlpool::engine::cached
