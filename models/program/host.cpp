// The part of host.hpp that needs nothing of the run. The rest is in observer.cpp and
// streams.cpp.
#include "program/host.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "engine/cached/abi/program_abi.hpp"
#include "support/call_type.hpp"

namespace {

using ctlpool::support::passed_mask;

/// None for code that is not the program's.
std::optional<std::uint64_t> type_of_function(const void* function) {
  if (function == nullptr) return std::nullopt;
  ctlpool::support::FunctionPrefix prefix{};
  std::memcpy(&prefix, static_cast<const char*>(function) - sizeof prefix, sizeof prefix);
  return prefix.mark == ctlpool::support::FunctionPrefix::expected_mark ? std::optional(prefix.type)
                                                                        : std::nullopt;
}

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

void ctlpool_check_call(const void* function, std::uint64_t type) noexcept {
  constexpr unsigned step = ctlpool::support::bits_per_passed;
  const std::uint64_t wanted = type_of_function(function).value_or(type);
  if ((type & passed_mask) != 0 && ((type ^ wanted) & passed_mask) != 0)
    ctlpool_misused("a function is called as another type, for a result that it does not return");
  for (unsigned shift = step; shift < 64 && wanted >> shift != 0; shift += step) {
    if (((type ^ wanted) >> shift & passed_mask) != 0)
      ctlpool_misused("a function is called as another type, without the arguments that it takes");
  }
}

bool ctlpool_returns_no_pointer(const void* function) noexcept {
  constexpr auto pointer = static_cast<std::uint64_t>(ctlpool::support::Passed::word);
  return (type_of_function(function).value_or(pointer) & passed_mask) != pointer;
}

std::int32_t ctlpool_random_number(std::uint32_t seed, std::uint32_t index) noexcept {
  static RandomSequence sequence;
  return sequence.at(seed, index);
}
}
