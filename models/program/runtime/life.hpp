#pragma once

#include <cerrno>
#include <cstdint>

#include "program/host.hpp"

namespace ctlpool::runtime {

/// Where a POSIX object stands between its init and its destroy. Every operation reads this first,
/// and those two write it, so they race with any operation that is not ordered against them.
class Life {
public:
  void begin() { stage_ = initialised; }
  void end() { stage_ = destroyed; }

  /// `object` begins the message, as in "a barrier".
  void require(const char* object) const {
    if (const std::uint16_t stage = stage_; stage != initialised) complain(object, stage);
  }

  /// For the objects whose static initialiser leaves this field zero.
  void require_unless_static(const char* object) const {
    if (const std::uint16_t stage = stage_; stage != initialised && stage != 0)
      complain(object, stage);
  }

private:
  // Values that a fill with one byte does not give.
  static constexpr std::uint16_t initialised = 0x11fe;
  static constexpr std::uint16_t destroyed = 0xdead;

  [[noreturn]] static void complain(const char* object, std::uint16_t stage) {
    ctlpool_object_misused(object, stage == destroyed ? "is used after it was destroyed"
                                                      : "is used, and was never initialised");
  }

  std::uint16_t stage_;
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
