#include "engine/cached/state/race_history.hpp"

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

void RaceHistory::restart(const VectorClock& known_to_all, const PlaceNames& names) {
  known_to_all_ = known_to_all;
  open_slots_ = {};
  accesses_.clear();
  for (int slot = 0; slot < memory_.clocks.width(); ++slot) {
    if (memory_.clocks.of(slot)[slot] > known_to_all[slot]) open_slots_.add(slot);
  }
  if (open_slots_.empty()) return;
  for (const Block& block : memory_.heap.blocks()) {
    const auto [slot, time] = block.filling;
    if (time <= known_to_all[slot] || block.live == 0) continue;
    if (const Word name = names.number_of(block.node); name != 0) add_access(name, slot, time);
  }
  memory_.races.for_each_sync_object([&](const RaceDetector::SyncObject& sync) {
    if (memory_.clocks.covers(known_to_all, sync.writes) &&
        memory_.clocks.covers(known_to_all, sync.reads))
      return;
    if (const Word place = names.of(sync.address); place != 0) add_atomic(~place, sync);
  });
  memory_.races.for_each_word([&](Address word, std::span<const RaceDetector::Cell> cells) {
    if (Word place = names.of(word); place != 0) {
      for (const RaceDetector::Cell& cell : cells) add_cell(place++, cell);
    }
  });
}

void RaceHistory::add_access(Word name, int slot, Time time) {
  if (time <= known_to_all_[slot]) return;
  if (accesses_.empty() || accesses_.back().slot != slot || accesses_.back().time != time)
    accesses_.push_back({slot, time, 0});
  accesses_.back().names += Hasher::of(name);
}

void RaceHistory::add_cell(Word place, const RaceDetector::Cell& cell) {
  add_access(2 * place + 1, cell.write.thread, cell.write.time);
  if (memory_.clocks.covers(known_to_all_, cell.reads)) return;
  for (const int slot : open_slots_) {
    // Whatever races with a read also races with a later write by the same thread.
    if (slot != cell.write.thread || cell.reads[slot] > cell.write.time)
      add_access(2 * place, slot, cell.reads[slot]);
  }
}

void RaceHistory::add_atomic(Word place, const RaceDetector::SyncObject& atomic) {
  for (const int slot : open_slots_) {
    add_access(2 * place + 1, slot, atomic.writes[slot]);
    if (atomic.reads[slot] > atomic.writes[slot]) add_access(2 * place, slot, atomic.reads[slot]);
  }
}

Word RaceHistory::known_to(const VectorClock& clock) const {
  Word sum = 0;
  for (const Access& access : accesses_)
    sum += access.time <= clock[access.slot] ? access.names : 0;
  return sum;
}

} // namespace ctlpool::engine::cached
