#include "engine/cached/machine/observation.hpp"

#include <algorithm>
#include <cstring>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

namespace {

Word hash_of_note(std::span<const std::byte> notes, std::size_t index, std::size_t place) {
  Word note = 0;
  std::memcpy(&note, &notes[index * word_size], word_size);
  return note != 0 ? Hasher::of(Hasher::of(note) + place) : 0;
}

} // namespace

Word Observation::note_on_thread(int slot) const {
  Word sum = 0;
  std::size_t place = 0;
  for (const std::span<const std::byte> notes : notes_.threads)
    sum += hash_of_note(notes, slot, place++);
  return sum;
}

Word Observation::note_on_run() const {
  Word sum = 0;
  std::size_t place = 0;
  for (const std::span<const std::byte> notes : notes_.whole) {
    for (std::size_t index = 0; index < notes.size() / word_size; ++index)
      sum += hash_of_note(notes, index, place++);
  }
  return sum;
}

void Observation::memory_has_grown() {
  const HostScope host;
  const std::size_t saved = notes_.all.size();
  notes_ = observer_.memory();
  undo_.save(notes_.all.data() + saved, notes_.all.size() - saved);
}

void Observation::fail(int code, const std::function<std::string()>& describe) {
  model_code_runs = false;
  execution_.end_any_peek();
  Fault fault{.kind = FaultKind::observed, .code = code, .message = describe()};
  if (threads_.self().pending.operation == Operation::rest && execution_.is_at_first_operation())
    fault.parties = scheduler_.waiting_threads();
  execution_.stop({.fault = std::move(fault)});
}

void Observation::peek(void (*look)(void*), void* argument) { execution_.peek(look, argument); }

void Observation::peek_at_counters(void (*look)(void*), void* argument) {
  memory_.accesses.peeks_reveal_counters = false;
  execution_.peek(look, argument);
  memory_.accesses.peeks_reveal_counters = true;
}

void Observation::run_as_host(const std::function<void()>& action) {
  const HostScope host;
  action();
}

void Observation::record(int subject, std::uint8_t value) {
  if (!recorded_) recorded_.emplace();
  recorded_->at(subject) = value;
}

void Observation::name_subject(int subject, const void* object) {
  undo_.save(subjects_.at(subject));
  subjects_.at(subject) = &memory_.heap.find(address_of(object))->node;
  undo_.save(subject_count_);
  subject_count_ = std::max(subject_count_, static_cast<std::size_t>(subject) + 1);
}

void Observation::free_subject(const void* object) {
  execution_.end_any_peek();
  memory_.heap.free(*memory_.heap.find(address_of(object)));
}

void Observation::cut_off() {
  execution_.end_any_peek();
  threads_.end_all();
  threads_.leave();
}

} // namespace ctlpool::engine::cached
