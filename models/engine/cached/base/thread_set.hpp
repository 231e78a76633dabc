#pragma once

#include <bit>
#include <cstdint>

#include "engine/engine.hpp"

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
  void add_if(bool condition, int thread) {
    bits_ |= static_cast<std::uint32_t>(condition) << thread;
  }
  [[nodiscard]] bool has_several() const { return (bits_ & (bits_ - 1)) != 0; }
  ThreadSet operator|(ThreadSet other) const { return ThreadSet(bits_ | other.bits_); }
  void remove(int thread) { *this = without(thread); }
  bool operator==(const ThreadSet&) const = default;

private:
  explicit ThreadSet(std::uint32_t bits) : bits_(bits) {}
  std::uint32_t bits_ = 0;
};

} // namespace ctlpool::engine::cached
