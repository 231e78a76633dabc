#include "engine/cached/memory/histories.hpp"

#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::size_t most_stores = std::size_t{1} << 17U;

} // namespace

History* Histories::find(Address atomic, std::size_t size) const {
  const RaceDetector::SyncObject* const sync = races_.find_sync(atomic);
  if (sync == nullptr || sync->history == 0) return nullptr;
  History& history = histories_[sync->history - 1];
  return history.size == size ? &history : nullptr;
}

bool Histories::overlaps_another(Address atomic, std::size_t size) const {
  bool overlaps = false;
  races_.for_each_sync_object(atomic, [&](const RaceDetector::SyncObject& sync) {
    if (sync.history == 0) return;
    const History& other = histories_[sync.history - 1];
    overlaps |= other.atomic < atomic + size && atomic < other.atomic + other.size;
  });
  return overlaps;
}

Store& Histories::new_store() {
  if (stores_ == nullptr) {
    const HostScope host;
    static const support::Region histories(most_stores * sizeof(History));
    static const support::Region stores(most_stores * sizeof(Store));
    histories_ = histories.as<History>();
    stores_ = stores.as<Store>();
  }
  if (used_.stores == most_stores) run_out_of_memory();
  undo_.save(used_);
  Store& store = stores_[used_.stores++];
  store = {};
  store.seen.fill(never);
  return store;
}

History& Histories::start(Address atomic, std::size_t size) {
  Store& first = new_store();
  History& history = histories_[used_.histories++];
  history = {atomic, size, &first, &first};
  RaceDetector::SyncObject& sync = races_.sync_at(atomic);
  undo_.save(sync.history);
  sync.history = used_.histories;
  return history;
}

Store& Histories::insert(History& history, Store& older, bool older_is_undefined) {
  Store& store = new_store();
  store.older = &older;
  store.newer = older.newer;
  if (&older == history.newest) {
    undo_.save(older.value);
    older.value = history.value_of(older);
    older.released = released_by(history, older);
    older.is_undefined = older_is_undefined ? 1 : 0;
    undo_.save(history);
    history.newest = &store;
  } else {
    undo_.save_around(address_of(&older.newer->older), word_size);
    older.newer->older = &store;
  }
  undo_.save_around(address_of(&older.newer), word_size);
  older.newer = &store;
  return store;
}

void Histories::forget_before(History& history, Store& oldest) {
  if (history.oldest == &oldest) return;
  undo_.save(history);
  history.oldest = &oldest;
}

} // namespace ctlpool::engine::cached
