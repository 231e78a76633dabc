#include "engine/cached/time/thresholds.hpp"

#include <atomic>
#include <set>

namespace ctlpool::engine::cached {
namespace {

/// An entry is a threshold with this bit flipped, and so is never 0.
constexpr Word threshold_mark = Word{1} << 63U;

} // namespace

Nanoseconds Thresholds::loosen(Nanoseconds bound, TimeSite sites) const {
  List& list = list_of(sites);
  if (bound == Zone::unbounded || std::atomic_ref(shared_->keeps_all).load() != 0 ||
      std::atomic_ref(list.is_full).load() != 0)
    return bound;
  Nanoseconds lowest = Zone::unbounded;
  for (Word& slot : list.entries) {
    const Word entry = std::atomic_ref(slot).load();
    if (entry == 0) break;
    if (const auto threshold = static_cast<Nanoseconds>(entry ^ threshold_mark); threshold >= bound)
      lowest = std::min(lowest, threshold);
  }
  return lowest;
}

bool Thresholds::learn(Nanoseconds bound, TimeSite sites) {
  if (loosen(bound, sites) == bound) return false;
  Word is_known = 0;
  assumptions_.learn(is_known, 1);
  const Word entry = static_cast<Word>(bound) ^ threshold_mark;
  for (Word& slot : list_of(sites).entries) {
    Word found = 0;
    if (std::atomic_ref(slot).compare_exchange_strong(found, entry) || found == entry) return true;
  }
  assumptions_.learn(list_of(sites).is_full, 1);
  return true;
}

void Thresholds::learn_reasons(const Derivations& reasons) {
  // It is often enough to know which of two moments came first, and not by how much.
  for (const Nanoseconds least : {Nanoseconds{0}, -longest_time}) {
    bool has_learned = false;
    for (const Derivation& reason : reasons)
      has_learned |= learn(std::max(reason.bound, least), reason.sites);
    if (has_learned) return;
  }
  // A zone that has overlooked some bounds does not know all its reasons.
  const bool may_lack_reasons = shared_->has_overlooked != 0 && shared_->overlooks_nothing == 0;
  assumptions_.learn(may_lack_reasons ? shared_->overlooks_nothing : shared_->keeps_all, 1);
}

bool Thresholds::overlook(const Derivations& reasons) {
  constexpr std::size_t few = 4;
  std::set<Nanoseconds> missing;
  for (const Derivation& reason : reasons) {
    if (loosen(reason.bound, reason.sites) != reason.bound) missing.insert(reason.bound);
  }
  if (missing.size() <= few || std::atomic_ref(shared_->overlooks_nothing).load() != 0)
    return false;
  std::atomic_ref(shared_->has_overlooked).store(1);
  return true;
}

void Thresholds::stop_overlooking() {
  if (std::atomic_ref(shared_->has_overlooked).load() != 0)
    assumptions_.learn(shared_->overlooks_nothing, 1);
}

} // namespace ctlpool::engine::cached
