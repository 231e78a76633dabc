#include "engine/cached/memory/race_detector.hpp"

#include <cstring>

#include "engine/cached/memory/heap.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::size_t most_cells = std::size_t{1} << 20U;
constexpr std::size_t most_sync_objects = std::size_t{1} << 17U;

} // namespace

RaceDetector::RaceDetector(VectorClocks& clocks, UndoLog& undo) : clocks_(clocks), undo_(undo) {
  static_assert(sizeof(Shadow) == word_size);
  static const support::Region heap_shadows(Heap::reserved_size(), support::Sharing::this_process,
                                            heap_base + shadow_distance);
  static const support::Region stack_shadows(
      names_base - stacks_base, support::Sharing::this_process, stacks_base + shadow_distance);
  static const support::Region cells(most_cells * sizeof(Cell));
  static const support::Region syncs(most_sync_objects * sizeof(SyncObject));
  cells_ = cells.as<Cell>();
  syncs_ = syncs.as<SyncObject>();
}

void RaceDetector::forget(Address start, std::size_t size) {
  std::memset(&shadow_of(start), 0, (size + word_size - 1) / word_size * sizeof(Shadow));
}

bool RaceDetector::follows(int thread, const Cell& cell, bool writes) const {
  return cell.write.time <= clocks_.of(thread)[cell.write.thread] &&
         (!writes || clocks_.knows(thread, cell.reads));
}

bool RaceDetector::follows_atomic_accesses(int thread, Address word, Word mask, bool writes) const {
  bool is_ordered = true;
  for_each_sync_object(word, [&](const SyncObject& sync) {
    is_ordered &= (sync.mask & mask) == 0 || (clocks_.knows(thread, sync.writes) &&
                                              (!writes || clocks_.knows(thread, sync.reads)));
  });
  return is_ordered;
}

bool RaceDetector::access(Cell& cell, int thread, Time time, bool writes) {
  if (!follows(thread, cell, writes)) return false;
  if (writes) {
    undo_.save(cell.write);
    cell.write = {thread, time};
  } else {
    clocks_.set(cell.reads[thread], time);
  }
  return true;
}

bool RaceDetector::access(int thread, Address word, Word mask, bool writes) {
  if (!follows_atomic_accesses(thread, word, mask, writes)) return false;
  Shadow& shadow = shadow_of(word);
  const bool is_whole = mask == ~Word{0};
  if (shadow.cell == 0 || (!is_whole && shadow.by_byte == 0)) make_cells(word, !is_whole);
  const Time time = tick(thread);
  if (shadow.by_byte == 0) return access(cells_[shadow.cell], thread, time, writes);
  for (Cell* cell = &cells_[shadow.cell]; mask != 0; mask >>= 8U, ++cell) {
    if ((mask & 1U) != 0 && !access(*cell, thread, time, writes)) return false;
  }
  return true;
}

bool RaceDetector::end_life(int thread, Address word) {
  if (shadow_of(word).cell != 0) return access(thread, word, ~Word{0}, true);
  return follows_atomic_accesses(thread, word, ~Word{0}, true);
}

bool RaceDetector::follows_plain_accesses(int thread, Address word, Word mask, bool writes) const {
  const std::span<const Cell> cells = cells_of(word);
  for (std::size_t byte = 0; byte < cells.size(); ++byte) {
    const bool is_touched = cells.size() == 1 || (mask >> (8 * byte) & 1U) != 0;
    if (is_touched && !follows(thread, cells[byte], writes)) return false;
  }
  return true;
}

bool RaceDetector::use_lock(int thread, Address lock) {
  SyncObject& sync = sync_at(lock);
  const bool is_ordered = clocks_.knows(thread, sync.writes);
  clocks_.set(sync.writes[thread], clocks_.tick(thread));
  return is_ordered;
}

bool RaceDetector::access_atomically(int thread, Address atomic, Word mask, bool writes) {
  if (!follows_plain_accesses(thread, atomic, mask, writes)) return false;
  SyncObject& sync = sync_at(atomic);
  clocks_.set((writes ? sync.writes : sync.reads)[thread], clocks_.tick(thread));
  undo_.save(sync.mask);
  sync.mask |= mask;
  return true;
}

std::span<const RaceDetector::Cell> RaceDetector::cells_of(Address word) const {
  const Shadow& shadow = shadow_of(word);
  if (shadow.cell == 0) return {};
  return {&cells_[shadow.cell], shadow.by_byte != 0 ? word_size : 1};
}

void RaceDetector::make_cells(Address word, bool by_byte) {
  Shadow& shadow = shadow_of(word);
  const std::uint32_t count = by_byte ? word_size : 1;
  if (used_.cells + count > most_cells) run_out_of_memory();
  undo_.save(used_);
  undo_.save(shadow);
  Cell cell = cells_[shadow.cell]; // cell 0 stays empty
  cell.word = word;
  std::fill_n(cells_ + used_.cells, count, cell);
  shadow.cell = used_.cells;
  shadow.by_byte = by_byte ? 1 : 0;
  used_.cells += count;
}

RaceDetector::SyncObject* RaceDetector::find_sync(Address object) const {
  for (std::uint32_t index = shadow_of(object).sync; index != 0; index = syncs_[index].next) {
    if (syncs_[index].address == object) return &syncs_[index];
  }
  return nullptr;
}

RaceDetector::SyncObject& RaceDetector::sync_at(Address object) {
  if (SyncObject* const known = find_sync(object)) return *known;
  if (used_.syncs == most_sync_objects) run_out_of_memory();
  Shadow& shadow = shadow_of(object);
  undo_.save(used_);
  undo_.save(shadow);
  SyncObject& sync = syncs_[used_.syncs];
  sync = {object, shadow.sync, {}, 0, {}, {}, 0};
  shadow.sync = used_.syncs++;
  return sync;
}

} // namespace ctlpool::engine::cached
