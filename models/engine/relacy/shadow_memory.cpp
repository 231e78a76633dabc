#include "engine/relacy/shadow_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "engine/call_stack.hpp"

namespace ctlpool::engine::relacy {
namespace {

// Atomic operations do not race with each other, so they count as reads.
bool counts_as_write(Doing doing) { return doing == Doing::writes || doing == Doing::frees; }

} // namespace

void ShadowMemory::begin_run(bool traced) {
  regions_.clear();
  atomics_.clear();
  arena_.release();
  quarantine_.clear();
  recent_ = {};
  for (auto& accesses : accesses_) accesses.clear();
  traced_ = traced;
  events_ = 0;
}

ShadowMemory::Region& ShadowMemory::add_region(Bytes bytes) {
  forget(bytes);
  return regions_.try_emplace(bytes.end, bytes.begin, bytes.end, std::pmr::vector<Record*>(&arena_))
      .first->second;
}

void ShadowMemory::forget(Bytes bytes) {
  atomics_.erase(atomics_.lower_bound(bytes.begin), atomics_.lower_bound(bytes.end));
  // Rare: an earlier thread's stack, or a block that the C++ library has freed unseen.
  for (auto old = regions_.upper_bound(bytes.begin);
       old != regions_.end() && old->second.begin < bytes.end; old = regions_.erase(old))
    recent_ = {};
}

void ShadowMemory::allocate(Bytes block) {
  Region& region = add_region(block);
  region.is_a_block = true;
  if (traced_) remember(Doing::allocates);
  check(region.unused, Doing::writes);
}

void ShadowMemory::free(HeapBlock block) {
  const auto address = reinterpret_cast<std::uintptr_t>(block.get());
  Region* const region = region_from(address);
  if (region == nullptr || region->begin != address || !region->is_a_block) return;
  if (traced_) remember(Doing::frees);
  for (Record* record : region->words) {
    for (; record != nullptr; record = record->next) check(*record, Doing::frees);
  }
  check(region->unused, Doing::frees);
  quarantine_.push_back(std::move(block));
}

void ShadowMemory::access(Bytes bytes, Doing doing) {
  if (traced_) remember(doing);
  for (std::uintptr_t next = bytes.begin; next < bytes.end;) {
    Region* const region = region_from(next);
    if (region == nullptr || region->begin >= bytes.end) return;
    const std::uintptr_t end = std::min(bytes.end, region->end);
    for (next = std::max(next, region->begin); next < end;) {
      const std::size_t offset = next % word_size;
      const std::size_t count = std::min(word_size - offset, end - next);
      access_word(*region, next / word_size, ((1U << count) - 1) << offset, doing);
      next += count;
    }
  }
}

rl::atomic_data& ShadowMemory::atomic_at(std::uintptr_t address) {
  const auto [entry, is_new] = atomics_.try_emplace(address);
  if (is_new) running_thread().atomic_init(&entry->second);
  return entry->second;
}

/// The one that holds the address, or else the next.
ShadowMemory::Region* ShadowMemory::region_from(std::uintptr_t address) {
  constexpr std::size_t line = 64;
  Region*& recent = recent_[address / line % recent_.size()];
  if (recent != nullptr && recent->begin <= address && address < recent->end) return recent;
  const auto found = regions_.upper_bound(address);
  return found == regions_.end() ? nullptr : recent = &found->second;
}

void ShadowMemory::access_word(Region& region, std::uintptr_t word, std::uint8_t bytes,
                               Doing doing) {
  const std::size_t index = (region.end - 1) / word_size - word;
  if (index >= region.words.size()) region.words.resize(index + 1);
  Record*& first = region.words[index];
  if (first == nullptr) first = copy(region.unused);
  for (Record* record = first; record != nullptr; record = record->next) {
    if ((record->bytes & bytes) == 0) continue;
    if (const std::uint8_t others = record->bytes & ~bytes; others != 0) {
      record->next = copy(*record); // both parts keep the history
      record->next->bytes = others;
      record->bytes &= bytes;
    }
    check(*record, doing);
  }
}

ShadowMemory::Record* ShadowMemory::copy(const Record& record) {
  auto* const twin = allocator_.new_object<Record>(record);
  if (record.history != nullptr) twin->history = allocator_.new_object<History>(*record.history);
  return twin;
}

void ShadowMemory::check(Record& record, Doing doing) {
  rl::thread_info_base& thread = running_thread();
  if (!record.user) record.user = thread.index_;
  if (record.history != nullptr || record.user != thread.index_ || record.freed)
    check_history(record, doing);
  else (counts_as_write(doing) ? record.stored : record.loaded) = ++thread.own_acq_rel_order_;
  record.freed = doing == Doing::frees;
}

void ShadowMemory::check_history(Record& record, Doing doing) {
  if (record.history == nullptr) {
    record.history = allocator_.new_object<History>();
    record.history->store_acq_rel_timestamp_[record.user.value()] = record.stored;
    record.history->load_acq_rel_timestamp_[record.user.value()] = record.loaded;
  }
  // On freed memory the only question is whether the free came first, which a load answers.
  const bool is_ordered = counts_as_write(doing) && !record.freed
                              ? record.history->store(running_thread())
                              : record.history->load(running_thread());
  if (!is_ordered || record.freed) [[unlikely]]
    report(record, doing, /*is_race=*/!is_ordered);
}

void ShadowMemory::remember(Doing doing) {
  accesses_.at(running_thread().index_)[running_thread().own_acq_rel_order_] = {
      .thread = running_thread().index_,
      .doing = doing,
      .stack = capture_call_stack(),
      .events_before = events_};
}

void ShadowMemory::report(const Record& record, Doing doing, bool is_race) {
  Fault fault{.kind = is_race ? FaultKind::data_race : FaultKind::use_after_free,
              .message = is_race ? "Relacy finds no order between two uses of the same memory, "
                                   "of which at least one writes"
                                 : "memory was used after it was freed"};
  if (traced_) {
    fault.parties = {earlier_party(record, doing),
                     accesses_.at(running_thread().index_).rbegin()->second};
  }
  abandon_(std::move(fault));
  std::abort();
}

/// The access that the running thread's conflicts with. The history holds the clock of each
/// thread's last load and store, and no two accesses of a thread share a clock.
const Party& ShadowMemory::earlier_party(const Record& record, Doing doing) const {
  const auto at = [this](int slot, rl::timestamp_t clock) -> const Party& {
    return std::prev(accesses_.at(slot).lower_bound(clock))->second;
  };
  for (int slot = 0; slot < slot_count; ++slot) {
    const rl::timestamp_t known = running_thread().acq_rel_order_[slot];
    const rl::timestamp_t stored = record.history->store_acq_rel_timestamp_[slot];
    const rl::timestamp_t loaded = record.history->load_acq_rel_timestamp_[slot];
    if (record.freed) {
      if (stored != 0 && at(slot, stored).doing == Doing::frees) return at(slot, stored);
    } else if (stored > known) {
      return at(slot, stored);
    } else if (loaded > known && counts_as_write(doing)) {
      return at(slot, loaded);
    }
  }
  std::abort(); // Relacy has just found one
}

} // namespace ctlpool::engine::relacy
