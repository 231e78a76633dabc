#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/base/layout.hpp"
#include "engine/cached/node.hpp"

namespace ctlpool::engine::cached {

/// A set of thread slots.
class ThreadSet {
public:
  class Iterator {
  public:
    explicit Iterator(std::uint32_t bits) : bits_(bits) {}
    int operator*() const { return std::countr_zero(bits_); }
    void operator++() { bits_ &= bits_ - 1; }
    bool operator==(const Iterator&) const = default;

  private:
    std::uint32_t bits_;
  };

  ThreadSet() = default;
  static ThreadSet all() { return ThreadSet(~0U); }
  static ThreadSet only(int thread) { return ThreadSet(1U << thread); }

  [[nodiscard]] Iterator begin() const { return Iterator(bits_); }
  [[nodiscard]] static Iterator end() { return Iterator(0); }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] int size() const { return std::popcount(bits_); }
  [[nodiscard]] bool has(int thread) const { return (bits_ >> thread & 1U) != 0; }
  [[nodiscard]] int first() const { return *begin(); }
  [[nodiscard]] int first_absent() const { return std::countr_one(bits_); }
  /// The first member at or after `slot`, going round.
  [[nodiscard]] int first_from(int slot) const {
    return (std::countr_zero(std::rotr(bits_, slot)) + slot) % max_threads;
  }
  [[nodiscard]] int nth(int index) const {
    Iterator member = begin();
    for (; index > 0; --index) ++member;
    return *member;
  }
  [[nodiscard]] ThreadSet without(int thread) const { return ThreadSet(bits_ & ~(1U << thread)); }
  ThreadSet operator&(ThreadSet other) const { return ThreadSet(bits_ & other.bits_); }
  void add(int thread) { bits_ |= 1U << thread; }
  void remove(int thread) { *this = without(thread); }
  bool operator==(const ThreadSet&) const = default;

private:
  explicit ThreadSet(std::uint32_t bits) : bits_(bits) {}
  std::uint32_t bits_ = 0;
};

/// An operation and its arguments. What `first` and `second` mean depends on the operation.
struct Request {
  Operation operation{};
  Address object = 0;
  Word first = 0;
  Word second = 0;
  Word flags = 0;
};

/// A model thread while it is stopped.
struct Thread {
  Address stack_pointer;
  const Frame* top_frame;
  Request pending;
  Address group;
  Address value; // the shim's
  /// The C++ runtime keeps these two for each real thread, so each model thread has its own.
  Address caught_exceptions;
  std::uint32_t uncaught_exceptions;
  std::uint8_t wake_reasons; // 0 while it still waits; otherwise the ways in which it was woken
  std::uint8_t guards_held;
  std::uint8_t locks_held;
  bool inside_opaque_code;

  Word history; // of all that it has read, for the audit
  Node node;

  /// Calls `on_frame(site, values)` and then `on_object(start, size)` for each live stack object.
  template <class OnFrame, class OnObject>
  void for_each_frame(OnFrame on_frame, OnObject on_object) const {
    for (const Frame* frame = top_frame; frame != nullptr; frame = frame->caller) {
      const CallSite& site = *frame->site;
      const auto* const values = reinterpret_cast<const Word*>(frame + 1);
      const auto* const sizes = reinterpret_cast<const std::uint32_t*>(&site + 1);
      on_frame(site, values);
      for (std::uint32_t index = 0; index < site.object_count; ++index)
        on_object(values[site.value_count + index], sizes[index]);
    }
  }
};

/// The answers to the choices that one step meets. They count up like an odometer, so running the
/// step again with each reading tries every combination.
struct Choices {
  static constexpr int capacity = 7;

  std::uint8_t given = 0; // answers fixed in advance; the others are 0
  std::uint8_t met = 0;
  std::array<std::uint8_t, capacity> answers{};
  std::array<std::uint8_t, capacity> counts{};

  bool advance() {
    for (given = met; given > 0; --given) {
      if (++answers[given - 1] < counts[given - 1]) return true;
    }
    return false;
  }
};

struct Transition {
  int thread = 0;
  Choices choices{};
  bool is_early = false; // it starts with a load that is taken before its time: see Stride
};

} // namespace ctlpool::engine::cached
