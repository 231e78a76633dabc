#include "engine/cached/state/race_history.hpp"

#include <algorithm>
#include <limits>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

Word RaceHistory::hash(std::span<const int> threads, std::span<const Stretch> stretches) {
  const RaceDetector& races = memory_.races;
  const auto for_each_word = [&](auto visit) {
    for (const Stretch& stretch : stretches) {
      for (std::size_t offset = 0; offset < stretch.size; offset += word_size)
        visit(stretch.start + offset, stretch.name + offset);
    }
  };

  restart(threads);
  Word name = 0;
  for (const int thread : threads) {
    add_clock(++name, memory_.clocks.of(thread));
    add_clock(++name, memory_.model.fences_of(thread).unacquired);
    add_clock(++name, memory_.model.fences_of(thread).released);
  }
  for_each_word([&](Address word, Word place) {
    races.for_each_sync_object(word, [&](const RaceDetector::SyncObject& sync) {
      add_clock(place + sync.address % word_size, sync.released);
    });
  });
  for_each_word([&](Address word, Word place) {
    races.for_each_sync_object(word, [&](const RaceDetector::SyncObject& sync) {
      add_atomic(~(place + sync.address % word_size), sync);
    });
    for (const RaceDetector::Cell& cell : races.cells_of(word)) add_cell(place++, cell);
  });
  return sum_;
}

void RaceHistory::restart(std::span<const int> threads) {
  open_slots_ = {};
  sum_ = 0;
  for (int slot = 0; slot < memory_.clocks.width(); ++slot) {
    const Time latest = memory_.clocks.of(slot)[slot];
    known_to_all_[slot] = latest;
    for (const int thread : threads)
      known_to_all_[slot] = std::min(known_to_all_[slot], memory_.clocks.of(thread)[slot]);
    if (latest > known_to_all_[slot]) open_slots_.add(slot);
    knowers_[slot].clear();
    last_answers_[slot] = {};
  }
}

void RaceHistory::add_clock(Word name, const VectorClock& clock) {
  for (const int slot : open_slots_) {
    if (clock[slot] > known_to_all_[slot])
      knowers_[slot].push_back({clock[slot], Hasher::of(name)});
  }
}

void RaceHistory::add_access(Word name, int slot, Time time) {
  if (time > known_to_all_[slot]) sum_ += Hasher::of(name + knowers_of(slot, time));
}

void RaceHistory::add_cell(Word place, const RaceDetector::Cell& cell) {
  add_access(2 * place + 1, cell.write.thread, cell.write.time);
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

Word RaceHistory::knowers_of(int slot, Time time) {
  Answer& answer = last_answers_[slot];
  if (answer.after < time && time <= answer.until) return answer.names;
  answer = {0, std::numeric_limits<Time>::max(), 0};
  for (const Knower& knower : knowers_[slot]) {
    if (knower.time < time) {
      answer.after = std::max(answer.after, knower.time);
    } else {
      answer.until = std::min(answer.until, knower.time);
      answer.names += knower.name;
    }
  }
  return answer.names;
}

} // namespace ctlpool::engine::cached
