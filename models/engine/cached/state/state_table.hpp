#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include <pthread.h>

#include "engine/cached/base/layout.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// A map from nonzero hashes to 32-bit values that forked processes may
/// share. It grows one shard at a time, so it never needs twice its size. A look-up takes no lock,
/// and may miss a key while another process grows its shard; that only repeats some work.
class StateTable {
public:
  /// Reserves address space for a table of up to `most_bytes`.
  StateTable(std::size_t most_bytes, support::Sharing sharing);

  /// The next bucket too, since the key's own is often full.
  void prefetch(Word key) const {
    const Bucket* const home = &extent_of(key).home_of(key);
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
  }

  [[nodiscard]] std::optional<std::uint32_t> find(Word key) const {
    const Extent extent = extent_of(key);
    const auto [bucket, index] = extent.probe(key);
    const std::atomic_ref found(bucket->keys[index]);
    if (found.load(std::memory_order_acquire) != key) return std::nullopt;
    const std::uint32_t value =
        std::atomic_ref(bucket->values[index]).load(std::memory_order_acquire);
    // The shard may have been outgrown, and its pages zeroed, between the two reads.
    if (found.load(std::memory_order_relaxed) != key) return std::nullopt;
    return value;
  }

  /// Adds the key or changes its value. Throws std::bad_alloc if the table cannot grow, and
  /// std::system_error if a process has died while it was changing the table.
  void put(Word key, std::uint32_t value);
  void clear();
  [[nodiscard]] std::uint64_t size() const;

private:
  static constexpr unsigned shard_bits = 6;
  static constexpr std::size_t slots_in_a_bucket = 5;

  struct alignas(64) Bucket {
    std::array<Word, slots_in_a_bucket> keys;
    std::array<std::uint32_t, slots_in_a_bucket> values;
  };

  struct Extent {
    Bucket* buckets;
    std::size_t mask;

    [[nodiscard]] Bucket& home_of(Word key) const { return buckets[key & mask]; }

    /// The slot that holds the key, or the empty one where it belongs.
    [[nodiscard]] std::pair<Bucket*, std::size_t> probe(Word key) const {
      for (std::size_t position = key;; ++position) {
        Bucket& bucket = buckets[position & mask];
        // Which slot it is cannot be predicted, so all are tested at once.
        unsigned fits = 0;
#pragma unroll
        for (std::size_t index = 0; index < slots_in_a_bucket; ++index) {
          const Word found = std::atomic_ref(bucket.keys[index]).load(std::memory_order_relaxed);
          fits |= (static_cast<unsigned>(found == key) | static_cast<unsigned>(found == 0))
                  << index;
        }
        if (fits != 0) return {&bucket, std::countr_zero(fits)};
      }
    }
  };

  struct alignas(64) Shard {
    pthread_mutex_t mutex;
    std::atomic<std::uint64_t> size;
  };

  struct Header {
    /// A shard's offset in the region, plus the logarithm of its bucket count in the low bits.
    std::array<std::atomic<Word>, 1U << shard_bits> extents;
    std::array<Shard, 1U << shard_bits> shards;
    std::atomic<std::size_t> used;
  };

  static std::size_t shard_of(Word key) { return key >> (64 - shard_bits); }
  [[nodiscard]] Extent decode(Word extent) const {
    return {region_.as<Bucket>(extent & ~Word{63}), (std::size_t{1} << (extent & 63U)) - 1};
  }
  [[nodiscard]] Extent extent_of(Word key) const {
    return decode(header_->extents[shard_of(key)].load(std::memory_order_acquire));
  }
  Word reserve(unsigned log_buckets);
  void grow(std::size_t shard);

  support::Region region_;
  Header* header_;
  bool is_shared_;
};

} // namespace ctlpool::engine::cached
