#include "engine/cached/state_table.hpp"

#include <cstring>
#include <thread>

namespace ctlpool::engine::cached {
namespace {

constexpr unsigned first_log_buckets = 2;
constexpr std::size_t small_table_bytes = std::size_t{1} << 20U; // too small for huge pages to pay

class SpinLock {
public:
  explicit SpinLock(std::atomic<bool>& locked) : locked_(locked) {
    while (locked_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { locked_.store(false, std::memory_order_release); }

private:
  std::atomic<bool>& locked_;
};

} // namespace

// The shards that were outgrown take as much address space again, but no memory.
StateTable::StateTable(std::size_t most_bytes, Sharing sharing)
    : region_(2 * most_bytes + 2 * small_table_bytes, sharing), header_(region_.as<Header>()) {
  region_.prefer_huge_pages(small_table_bytes);
  clear();
}

void StateTable::clear() {
  const std::size_t used = std::min(header_->used.load(), region_.size());
  std::memset(region_.as<void>(), 0, std::min(used, small_table_bytes));
  if (used > small_table_bytes)
    region_.discard(small_table_bytes, region_.size() - small_table_bytes);
  header_->used = sizeof(Header);
  for (std::atomic<Word>& extent : header_->extents) extent = reserve(first_log_buckets);
}

Word StateTable::reserve(unsigned log_buckets) {
  const std::size_t bytes = sizeof(Bucket) << log_buckets;
  const std::size_t offset = header_->used.fetch_add(bytes);
  if (offset + bytes > region_.size()) throw std::bad_alloc();
  return offset | log_buckets;
}

void StateTable::grow(std::size_t shard) {
  const Word old = header_->extents[shard].load();
  const Word grown = reserve(static_cast<unsigned>(old & 63U) + 1);
  const Extent from = decode(old);
  const Extent to = decode(grown);
  for (const Bucket& bucket : std::span(from.buckets, from.mask + 1)) {
    for (std::size_t index = 0; index < slots_in_a_bucket && bucket.keys[index] != 0; ++index) {
      const auto [target, slot] = to.probe(bucket.keys[index]);
      target->keys[slot] = bucket.keys[index];
      target->values[slot] = bucket.values[index];
    }
  }
  header_->extents[shard].store(grown);
  if (old > small_table_bytes) region_.discard(old & ~Word{63}, (from.mask + 1) * sizeof(Bucket));
}

void StateTable::put(Word key, Word value) {
  Shard& shard = header_->shards[shard_of(key)];
  const SpinLock lock(shard.locked);
  const Extent extent = extent_of(key);
  const auto [bucket, index] = extent.probe(key);
  bucket->values[index] = value;
  if (bucket->keys[index] == key) return;
  std::atomic_ref(bucket->keys[index]).store(key, std::memory_order_release);
  const std::uint64_t size = shard.size.load(std::memory_order_relaxed) + 1;
  shard.size.store(size, std::memory_order_relaxed);
  if (size > (extent.mask + 1) * slots_in_a_bucket * 13 / 16) grow(shard_of(key));
}

std::uint64_t StateTable::size() const {
  std::uint64_t total = 0;
  for (const Shard& shard : header_->shards) total += shard.size.load(std::memory_order_relaxed);
  return total;
}

} // namespace ctlpool::engine::cached
