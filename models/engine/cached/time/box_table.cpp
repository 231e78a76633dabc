#include "engine/cached/time/box_table.hpp"

#include <atomic>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

const Boxed* BoxTable::find(std::uint32_t index) const {
  const std::uint32_t entry = std::atomic_ref(shared_->entry_at[index % indices]).load();
  return entry != 0 ? &shared_->entries[entry - 1] : nullptr;
}

std::optional<std::uint32_t> BoxTable::index_of(const Boxed& boxed) {
  std::uint32_t ours = 0;
  for (std::uint64_t probe = Hasher::of(boxed.term.hash(), boxed.is_real, boxed.advances);;
       ++probe) {
    const auto index = static_cast<std::uint32_t>(probe % indices);
    if (index == wide_box_top % indices) continue;
    if (find(index) == nullptr) {
      if (ours == 0) ours = ++std::atomic_ref(shared_->used);
      if (ours > capacity) return std::nullopt;
      shared_->entries[ours - 1] = boxed;
      std::uint32_t none = 0;
      std::atomic_ref(shared_->entry_at[index]).compare_exchange_strong(none, ours);
    }
    if (*find(index) == boxed) return index;
  }
}

} // namespace ctlpool::engine::cached
