#pragma once

#include <cerrno>
#include <cstdint>

#include "engine/cached/abi/anchor_abi.hpp"
#include "program/host.hpp"

namespace ctlpool::runtime {

/// `object` begins the message, as in "a barrier".
[[noreturn]] inline void complain_of_no_life(const char* object, bool was_destroyed) {
  ctlpool_object_misused(object, was_destroyed ? "is used after it was destroyed"
                                               : "is used, and was never initialised");
}

/// Where a POSIX object stands between its init and its destroy. Every operation reads this first,
/// and those two write it, so they race with any operation that is not ordered against them.
class Life {
public:
  void begin() { stage_ = initialised; }
  void end() { stage_ = destroyed; }

  void require(const char* object) const {
    if (const std::uint16_t stage = stage_; stage != initialised)
      complain_of_no_life(object, stage == destroyed);
  }

private:
  // Values that a fill with one byte does not give.
  static constexpr std::uint16_t initialised = 0x11fe;
  static constexpr std::uint16_t destroyed = 0xdead;

  std::uint16_t stage_;
};

/// The same for an object that has room for an anchor, and so also notices a copy or a second init.
class AnchoredLife {
public:
  void begin(const char* object) {
    if (ctlpool_is_live_anchor(this))
      ctlpool_object_misused(object, "is initialised again, and was not destroyed first");
    anchor_ = own_anchor();
  }
  void end() { anchor_ = destroyed; }

  void require(const char* object) const { require_in(anchor_, object); }

  /// For the objects whose static initialiser leaves this field zero. Until its first use, such an
  /// object is only that value, and may be copied or initialised.
  void require_unless_static(const char* object) const {
    if (const std::uintptr_t anchor = anchor_; anchor != 0) require_in(anchor, object);
    else ctlpool_make_anchor(this);
  }

  /// For the C++ mutexes, which can be neither copied nor initialised again. With no anchor, a
  /// state need not say whether one has been used.
  void require_unless_zero(const char* object) const {
    if (const std::uintptr_t anchor = anchor_; anchor != 0) require_in(anchor, object);
  }

private:
  static constexpr std::uintptr_t destroyed = 0xdead;

  [[nodiscard]] std::uintptr_t own_anchor() const {
    return engine::cached::anchor_at(reinterpret_cast<std::uintptr_t>(this));
  }

  void require_in(std::uintptr_t anchor, const char* object) const {
    if (anchor == own_anchor()) return;
    if (anchor >> engine::cached::anchor_tag_shift == engine::cached::anchor_tag)
      ctlpool_object_misused(object, "is used, and is only a copy of one that was initialised");
    complain_of_no_life(object, anchor == destroyed);
  }

  std::uintptr_t anchor_;
};

/// Any pthread_*attr_t. No model needs more than one setting of each.
class Attributes {
public:
  int init(int setting) {
    life_.begin();
    setting_ = static_cast<std::uint16_t>(setting);
    return 0;
  }

  int destroy() {
    require_alive();
    life_.end();
    return 0;
  }

  /// Takes any value from 0 to `most`.
  int set(int setting, int most) {
    const int error = ignore(setting, most);
    if (error == 0) setting_ = static_cast<std::uint16_t>(setting);
    return error;
  }

  /// For a setting that makes no difference here.
  [[nodiscard]] int ignore(int setting, int most) const {
    require_alive();
    return setting >= 0 && setting <= most ? 0 : EINVAL;
  }

  int get(int* setting) const {
    *setting = setting_of(this, 0);
    return 0;
  }

  static int setting_of(const Attributes* attributes, int if_null) {
    if (attributes == nullptr) return if_null;
    attributes->require_alive();
    return attributes->setting_;
  }

  void require_alive() const { life_.require("an attributes object"); }

private:
  Life life_;
  std::uint16_t setting_;
};
static_assert(sizeof(Attributes) <= sizeof(int), "which is the size of the smallest");

} // namespace ctlpool::runtime
