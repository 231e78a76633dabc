#include "engine/cached/time/box_table.hpp"

#include <atomic>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

const Boxed* BoxTable::find(std::uint32_t index) const {
  const std::uint32_t entry = std::atomic_ref(shared_->entry_at[index % indices]).load();
  return entry != 0 && entry != reserved ? &shared_->entries[entry - 1] : nullptr;
}

bool BoxTable::reserve(std::uint32_t index) {
  std::uint32_t entry = 0;
  std::atomic_ref(shared_->entry_at[index % indices]).compare_exchange_strong(entry, reserved);
  return entry == 0 || entry == reserved;
}

std::optional<std::uint32_t> BoxTable::index_of(const Boxed& boxed) {
  std::uint32_t ours = 0;
  const std::uint64_t first =
      Hasher::of(boxed.term.hash(), boxed.is_real, boxed.advances, boxed.rounding.recipe);
  for (std::uint64_t probe = first; probe - first < indices; ++probe) {
    const auto index = static_cast<std::uint32_t>(probe % indices);
    if (index == wide_box_top % indices) continue;
    if (const std::atomic_ref entry(shared_->entry_at[index]); entry.load() == 0) {
      if (ours == 0) ours = ++std::atomic_ref(shared_->used);
      if (ours > capacity) return std::nullopt;
      shared_->entries[ours - 1] = boxed;
      std::uint32_t none = 0;
      entry.compare_exchange_strong(none, ours);
    }
    if (const Boxed* const found = find(index); found != nullptr && *found == boxed) return index;
  }
  return std::nullopt;
}

} // namespace ctlpool::engine::cached
