#pragma once

#include <bit>
#include <cstdint>

namespace ctlpool::engine::cached {

/// Hashes a sequence of words as a sum of terms, each salted by its position. No term waits for
/// the one before it, so the processor overlaps the multiplications.
class Hasher {
public:
  void add(std::uint64_t value) {
    left_salt_ += 0x9e3779b97f4a7c15;
    right_salt_ += 0xd1b54a32d192ed03;
    const __uint128_t product =
        static_cast<__uint128_t>(value ^ left_salt_) * (std::rotl(value, 32) ^ right_salt_);
    sum_ += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  }

  [[nodiscard]] std::uint64_t value() const { return sum_; }

  template <class... Words> static std::uint64_t of(Words... words) {
    Hasher hasher;
    (hasher.add(static_cast<std::uint64_t>(words)), ...);
    return hasher.value();
  }
  /// For a term of a sum. Results of of() would add up to the same if they swapped their words.
  template <class... Words> static std::uint64_t term(Words... words) { return of(of(words...)); }

private:
  std::uint64_t sum_ = 0;
  std::uint64_t left_salt_ = 0x243f6a8885a308d3;
  std::uint64_t right_salt_ = 0x13198a2e03707344;
};

} // namespace ctlpool::engine::cached
