#include "engine/relacy/shadow_memory.hpp"

#include <cstdlib>
#include <iterator>

#include "engine/call_stack.hpp"

namespace ctlpool::engine::relacy {
namespace {

// Atomic operations do not race with each other, so they count as reads.
bool counts_as_write(Doing doing) { return doing == Doing::writes || doing == Doing::frees; }

} // namespace

void ShadowMemory::begin_run(bool traced) {
  spans_.clear();
  blocks_.clear();
  atomics_.clear();
  arena_.release();
  quarantine_.clear();
  recent_.fill(spans_.end());
  for (auto& accesses : accesses_) accesses.clear();
  traced_ = traced;
  events_ = 0;
}

void ShadowMemory::watch(Bytes bytes) {
  forget(bytes);
  recent_at(bytes.begin) = spans_.emplace(bytes.begin, bytes.end).first;
}

void ShadowMemory::forget(Bytes bytes) {
  atomics_.erase(atomics_.lower_bound(bytes.begin), atomics_.lower_bound(bytes.end));
  const auto first = split_at(bytes.begin);
  if (first == spans_.end() || first->first >= bytes.end) return;
  // Rare: an earlier thread's stack, or a block that the C++ library has freed unseen.
  spans_.erase(first, split_at(bytes.end));
  recent_.fill(spans_.end());
  std::erase_if(blocks_, [&](const auto& block) {
    return block.first < bytes.end && bytes.begin < block.first + block.second;
  });
}

void ShadowMemory::allocate(Bytes block) {
  watch(block);
  blocks_[block.begin] = block.end - block.begin;
  if (traced_) remember(Doing::allocates);
  split_at(block.begin)->second.history.init(running_thread());
}

void ShadowMemory::free(HeapBlock block) {
  const auto known = blocks_.find(reinterpret_cast<std::uintptr_t>(block.get()));
  if (known == blocks_.end()) return;
  access({block.get(), known->second}, Doing::frees);
  quarantine_.push_back(std::move(block));
}

void ShadowMemory::access(Bytes bytes, Doing doing) {
  if (traced_) remember(doing);
  for (auto span = split_at(bytes.begin); span != spans_.end() && span->first < bytes.end; ++span) {
    if (span->second.end > bytes.end) split(span, bytes.end);
    check(span->second, doing);
    if (span->second.end == bytes.end) return;
  }
}

rl::atomic_data& ShadowMemory::atomic_at(std::uintptr_t address) {
  const auto [entry, is_new] = atomics_.try_emplace(address);
  if (is_new) running_thread().atomic_init(&entry->second);
  return entry->second;
}

/// The first span that begins at the address or later, once none straddles it.
ShadowMemory::Spans::iterator ShadowMemory::split_at(std::uintptr_t address) {
  Spans::iterator& recent = recent_at(address);
  if (recent != spans_.end() && recent->first == address) return recent;
  if (spans_.empty() || address < spans_.begin()->first) return spans_.begin();
  const auto span = std::prev(spans_.upper_bound(address));
  if (span->first == address) return recent = span;
  return span->second.end <= address ? std::next(span) : split(span, address);
}

/// Both parts keep the span's history. Returns the second.
ShadowMemory::Spans::iterator ShadowMemory::split(Spans::iterator span, std::uintptr_t address) {
  const auto rest = spans_.emplace_hint(span, address, span->second);
  span->second.end = address;
  return recent_at(address) = rest;
}

void ShadowMemory::check(Span& span, Doing doing) {
  // On freed memory the only question is whether the free came first, which a load answers.
  const bool is_ordered = counts_as_write(doing) && !span.freed
                              ? span.history.store(running_thread())
                              : span.history.load(running_thread());
  if (!is_ordered || span.freed) [[unlikely]]
    report(span, doing, /*is_race=*/!is_ordered);
  span.freed = doing == Doing::frees;
}

void ShadowMemory::remember(Doing doing) {
  accesses_.at(running_thread().index_)[running_thread().own_acq_rel_order_] = {
      .thread = running_thread().index_,
      .doing = doing,
      .stack = capture_call_stack(),
      .events_before = events_};
}

void ShadowMemory::report(const Span& span, Doing doing, bool is_race) {
  Fault fault{.kind = is_race ? FaultKind::data_race : FaultKind::use_after_free,
              .message = is_race ? "Relacy finds no order between two uses of the same memory, "
                                   "of which at least one writes"
                                 : "memory was used after it was freed"};
  if (traced_) {
    fault.parties = {earlier_party(span, doing),
                     accesses_.at(running_thread().index_).rbegin()->second};
  }
  abandon_(std::move(fault));
  std::abort();
}

/// The access that the running thread's conflicts with. The span's history holds the clock of each
/// thread's last load and store, and no two accesses of a thread share a clock.
const Party& ShadowMemory::earlier_party(const Span& span, Doing doing) const {
  const auto at = [this](int slot, rl::timestamp_t clock) -> const Party& {
    return std::prev(accesses_.at(slot).lower_bound(clock))->second;
  };
  for (int slot = 0; slot < slot_count; ++slot) {
    const rl::timestamp_t known = running_thread().acq_rel_order_[slot];
    const rl::timestamp_t stored = span.history.store_acq_rel_timestamp_[slot];
    const rl::timestamp_t loaded = span.history.load_acq_rel_timestamp_[slot];
    if (span.freed) {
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
