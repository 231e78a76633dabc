#include "engine/cached/state/state_table.hpp"

#include <cstring>
#include <span>
#include <system_error>

namespace ctlpool::engine::cached {
namespace {

constexpr unsigned first_log_buckets = 2;
constexpr std::size_t small_table_bytes = support::Region::worth_a_huge_page;
constexpr std::size_t huge_page_size = support::Region::huge_page_size;
constexpr std::size_t least_to_give_back = std::size_t{64} << 10U; // since that splits a huge page

class Lock {
public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) {
    if (const int error = pthread_mutex_lock(&mutex_))
      throw std::system_error(error, std::generic_category());
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex_); }

private:
  pthread_mutex_t& mutex_;
};

void make_robust(pthread_mutex_t& mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

} // namespace

// The shards that were outgrown take as much address space again, but no memory.
StateTable::StateTable(std::size_t most_bytes, support::Sharing sharing)
    : region_(2 * most_bytes + 2 * huge_page_size, sharing), header_(region_.as<Header>()),
      is_shared_(sharing != support::Sharing::this_process) {
  region_.prefer_huge_pages(small_table_bytes);
  clear();
}

void StateTable::clear() {
  const std::size_t used = std::min(header_->used.load(), region_.size());
  std::memset(region_.as<void>(), 0, std::min(used, small_table_bytes));
  if (used > small_table_bytes)
    region_.discard(small_table_bytes, region_.size() - small_table_bytes);
  header_->used = sizeof(Header);
  for (Shard& shard : header_->shards) make_robust(shard.mutex);
  for (std::atomic<Word>& extent : header_->extents) extent = reserve(first_log_buckets);
}

/// A table that stops being small goes on at the start of a huge page, as each huge shard does.
Word StateTable::reserve(unsigned log_buckets) {
  const std::size_t bytes = sizeof(Bucket) << log_buckets;
  const bool is_huge = bytes >= huge_page_size;
  const auto next_huge_page = [base = address_of(region_.as<void>())](std::size_t offset) {
    return (base + offset + huge_page_size - 1) / huge_page_size * huge_page_size - base;
  };
  std::size_t used = header_->used.load();
  std::size_t offset = 0;
  do {
    const bool stops_being_small = used <= small_table_bytes && used + bytes > small_table_bytes;
    offset =
        is_huge || stops_being_small ? next_huge_page(std::max(used, small_table_bytes)) : used;
  } while (!header_->used.compare_exchange_weak(used, offset + bytes));
  if (offset + bytes > region_.size()) throw std::bad_alloc();
  if (is_huge) region_.make_huge(offset, bytes);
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
  const std::size_t bytes = (from.mask + 1) * sizeof(Bucket);
  if (bytes >= least_to_give_back) region_.discard(old & ~Word{63}, bytes);
}

void StateTable::put(Word key, std::uint32_t value) {
  Shard& shard = header_->shards[shard_of(key)];
  std::optional<Lock> lock;
  if (is_shared_) lock.emplace(shard.mutex);
  const Extent extent = extent_of(key);
  const auto [bucket, index] = extent.probe(key);
  bucket->values[index] = value;
  if (bucket->keys[index] == key) return;
  std::atomic_ref(bucket->keys[index]).store(key, std::memory_order_release);
  const std::uint64_t size = shard.size.load(std::memory_order_relaxed) + 1;
  shard.size.store(size, std::memory_order_relaxed);
  if (size > (extent.mask + 1) * (slots_in_a_bucket - 1)) grow(shard_of(key));
}

std::uint64_t StateTable::size() const {
  std::uint64_t total = 0;
  for (const Shard& shard : header_->shards) total += shard.size.load(std::memory_order_relaxed);
  return total;
}

} // namespace ctlpool::engine::cached
