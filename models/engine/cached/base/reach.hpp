#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "engine/cached/base/node.hpp"
#include "engine/cached/base/touches.hpp"

namespace ctlpool::engine::cached {

/// Which other threads a step has looked at. It sees only their faces: see Split.
enum class Glance : std::uint8_t { nobody, waiters, everybody };

/// Follows one step, to tell whether it uses more than the shared part and its own thread's.
class Reach {
public:
  struct Report {
    Glance glance = Glance::nobody;
    bool has_strayed = false;         // it has used something else
    bool has_stored = false;          // to an atomic that others may load
    std::span<const Touch> touches{}; // until the next start()
  };

  /// Forgets all claims.
  void renew_claims() { first_claim_ = last_first_claim += claims_a_round; }
  /// These give the steps that follow the right to use a block.
  void claim_own(Node& node) const { node.claim = first_claim_ + own; }
  void claim_fixed(Node& node) const { node.claim = first_claim_; }
  void claim_shared(Node& node, SharedNumber number) const { node.claim = first_claim_ + number; }

  void start() {
    report_ = {};
    touch_count_ = 0;
    is_on_ = true;
  }
  Report stop() {
    is_on_ = false;
    report_.touches = std::span(touches_).first(touch_count_);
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
    const Touch touch{
        shared_place(static_cast<SharedNumber>(number), number == 0 ? word : word - start), writes,
        is_leading};
    if (touch_count_ != 0 && touches_[touch_count_ - 1] == touch) return;
    if (touch_count_ == touches_.size()) stray();
    else touches_[touch_count_++] = touch;
  }

private:
  static constexpr Word claims_a_round = 2 * most_blocks;
  static constexpr Word own = claims_a_round - 1;
  // Nodes keep their last claim, so this rises across all the searches of a process.
  static inline Word last_first_claim = 0;

  Word first_claim_ = 0;
  bool is_on_ = false;
  Report report_;
  std::array<Touch, 256> touches_{}; // a step with more is not worth comparing with others
  std::size_t touch_count_ = 0;
};

} // namespace ctlpool::engine::cached
