#include "engine/cached/state/knowledge.hpp"

#include <algorithm>
#include <ranges>

namespace ctlpool::engine::cached {

void Knowledge::restart() {
  open_.clear();
  stores_.clear();
  machine_.outlook.for_each_window(-1, [this](const History& history, Outlook::Window window) {
    const auto first = static_cast<std::uint32_t>(stores_.size());
    for (const Store* store = window.oldest; store != nullptr; store = store->newer)
      stores_.push_back(store);
    open_.push_back(
        {.history = &history,
         .has_summary = window.has_summary,
         .has_sc_accesses = machine_.outlook.habits_of(history).has(AtomicHabits::seq_cst),
         .first = first,
         .count = static_cast<std::uint32_t>(stores_.size()) - first});
    // One place stands for all of a summary.
    if (!window.has_summary) return;
    stores_.insert(stores_.begin() + first, window.oldest->older);
    ++open_.back().count;
  });
}

void Knowledge::name_histories(const PlaceNames& names) {
  for (OpenHistory& open : open_) open.name = names.of(open.history->atomic);
  std::ranges::sort(open_, {}, &OpenHistory::name);
}

void Knowledge::add_holder(Word name, const VectorClock& clock, int owner, const History* history,
                           const Store* store) {
  const auto first = static_cast<std::uint32_t>(views_.limits().size());
  // To acquire what all threads know already changes nothing.
  const bool adds = owner >= 0 || !machine_.memory.clocks.covers(known_to_all_, clock);
  if (adds) views_.add_clock(clock, owner, history);
  if (store != nullptr) views_.add_past(*store);
  holders_.push_back({name, adds ? races_.known_to(clock) : 0, first,
                      static_cast<std::uint32_t>(views_.limits().size())});
}

void Knowledge::add_threads(const PlaceNames& names) {
  const Memory& memory = machine_.memory;
  known_to_all_.fill(never);
  for (const int slot : machine_.threads.alive()) {
    const VectorClock& clock = outlooks_[slot] = machine_.outlook.clock_of(slot);
    for (int other = 0; other < memory.clocks.width(); ++other)
      known_to_all_[other] = std::min(known_to_all_[other], clock[other]);
  }
  races_.restart(known_to_all_, names);
  for (const int slot : machine_.threads.alive()) {
    const Word name = 4 * names.number_of(machine_.threads[slot].node);
    VectorClock& clock = outlooks_[slot];
    add_holder(name, clock, slot);
    const MemoryModel::Fences& fences = memory.model.fences_of(slot);
    add_holder(name + 1, fences.released);
    if (machine_.assumptions.holds(Assumption::no_fence_acquires)) continue;
    memory.clocks.join(clock, fences.unacquired);
    add_holder(name + 2, clock);
  }
}

void Knowledge::add_objects(const PlaceNames& names) {
  const Histories& histories = machine_.memory.model.histories;
  machine_.memory.races.for_each_sync_object([&](const RaceDetector::SyncObject& sync) {
    const Word name = names.of(sync.address);
    if (name == 0) return;
    const History* const history = sync.history != 0 ? &histories.all()[sync.history - 1] : nullptr;
    if (history == nullptr || std::ranges::count(open_, history, &OpenHistory::history) == 0)
      add_holder(name, sync.released, -1, history, history != nullptr ? history->newest : nullptr);
  });
}

/// The places from `first` to `last` count as one.
bool Knowledge::are_alike(const Holder& older, const Holder& newer, std::uint32_t first,
                          std::uint32_t last) const {
  const auto limits_of = [this](const Holder& holder) {
    return views_.limits().subspan(holder.first_limit, holder.end_limit - holder.first_limit);
  };
  const auto meaning = [&](const Views::Limit& limit) {
    return std::pair(limit.kind, limit.store >= first && limit.store <= last ? first : limit.store);
  };
  return std::ranges::equal(limits_of(older), limits_of(newer), {}, meaning, meaning) &&
         older.accesses == newer.accesses;
}

// A loop of updates that change nothing would otherwise never come back to a known state.
void Knowledge::add_stores(std::uint32_t index) {
  const OpenHistory& open = open_[index];
  const History& history = *open.history;
  const std::uint32_t first = open.first + (open.has_summary ? 1 : 0);
  std::uint32_t rank = open.has_summary ? 1 : 0;
  std::uint32_t first_of_run = first;
  for (std::uint32_t place = first; place < open.first + open.count; ++place) {
    const Store& store = *stores_[place];
    add_holder(0, machine_.memory.model.histories.released_by(history, store), -1, &history,
               &store);
    if (!history.only_repeats(store)) first_of_run = place;
    if (place != first) {
      Holder& older = holders_[holders_.size() - 2];
      if (place == first_of_run || !are_alike(older, holders_.back(), first_of_run, place))
        older.name = Hasher::of(open.name, rank++);
    }
    ranks_[place] = rank;
  }
  holders_.back().name = open.name;
}

Word Knowledge::hash_of_summary(const OpenHistory& open, const Store& window,
                                const PlaceNames& names) {
  Word sum = 0;
  for (const Store* store = open.history->oldest; store != &window; store = store->newer) {
    const auto is_like = [store](const Store& other) {
      return other.value == store->value && other.newer->is_update == store->newer->is_update &&
             other.is_undefined == store->is_undefined;
    };
    const Store* later = store->newer;
    while (later != &window && !is_like(*later)) later = later->newer;
    if (later == &window)
      sum +=
          Hasher::term(names.of_value(store->value), store->newer->is_update, store->is_undefined);
  }
  return sum;
}

Word Knowledge::hash_of(const OpenHistory& open, const PlaceNames& names) const {
  const std::uint32_t first = open.first + (open.has_summary ? 1 : 0);
  Word sum =
      open.has_summary ? Hasher::term(open.name, hash_of_summary(open, *stores_[first], names)) : 0;
  for (std::uint32_t place = first; place + 1 < open.first + open.count; ++place) {
    const Store& store = *stores_[place];
    if (ranks_[place] != ranks_[place + 1])
      sum += Hasher::term(open.name, names.of_value(store.value),
                          ranks_[place] * 4 + store.is_undefined * 2 +
                              (store.newer->is_update ? 1 : 0));
  }
  return sum;
}

Word Knowledge::hash(const PlaceNames& names) {
  name_histories(names);
  std::erase_if(open_, [](const OpenHistory& open) { return open.name == 0; });
  holders_.clear();
  views_.restart(names);
  ranks_.assign(stores_.size(), 0);
  add_threads(names);
  add_objects(names);
  for (std::uint32_t index = 0; index < open_.size(); ++index) add_stores(index);

  Word sum = 0;
  for (const OpenHistory& open : open_) sum += hash_of(open, names);
  for (const Holder& holder : holders_) {
    if (holder.name == 0) continue;
    if (holder.accesses != 0) sum += Hasher::term(holder.name, holder.accesses);
    for (std::uint32_t index = holder.first_limit; index < holder.end_limit; ++index) {
      const Views::Limit& limit = views_.limits()[index];
      if (const Word rank = ranks_[limit.store]; rank != 0)
        sum += Hasher::term(holder.name, limit.kind + (rank << 48U), open_[limit.history].name);
    }
  }
  VectorClock everything;
  everything.fill(never);
  return Hasher::of(sum, races_.known_to(everything));
}

} // namespace ctlpool::engine::cached
