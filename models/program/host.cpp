// The part of host.hpp that needs nothing of the run. The rest is in observer.cpp and
// streams.cpp.
#include "program/host.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

#include "engine/cached/abi/program_abi.hpp"

namespace {

/// The C library's generator, which starts again whenever the search goes back.
class RandomSequence {
public:
  std::int32_t at(std::uint32_t seed, std::uint32_t index) {
    if (drawn_ == 0 || seed != seed_ || index < drawn_) {
      generator_ = {};
      initstate_r(seed, state_.data(), state_.size(), &generator_);
      seed_ = seed;
      drawn_ = 0;
    }
    std::int32_t number = 0;
    for (; drawn_ <= index; ++drawn_) random_r(&generator_, &number);
    return number;
  }

private:
  alignas(std::int32_t) std::array<char, 128> state_{}; // the size that rand() and random() use
  random_data generator_{};
  std::uint32_t seed_ = 0;
  std::uint64_t drawn_ = 0;
};

} // namespace

extern "C" {

void ctlpool_object_misused(const char* object, const char* how) noexcept {
  static std::array<char, 200> message;
  std::snprintf(message.data(), message.size(), "%s %s", object, how);
  ctlpool_misused(message.data());
}

void ctlpool_require_apart(const void* to, std::size_t written, const void* from,
                           std::size_t read) noexcept {
  const auto target = reinterpret_cast<std::uintptr_t>(to);
  const auto source = reinterpret_cast<std::uintptr_t>(from);
  if (written != 0 && read != 0 && target < source + read && source < target + written)
    ctlpool_misused("the source and the target of a copy overlap");
}

void ctlpool_check_copy(const void* to, const void* from, std::size_t size) noexcept {
  if (to != from) ctlpool_require_apart(to, size, from, size);
}

std::int32_t ctlpool_random_number(std::uint32_t seed, std::uint32_t index) noexcept {
  static RandomSequence sequence;
  return sequence.at(seed, index);
}
}
