#include "engine/cached/machine/observation.hpp"

#include <algorithm>
#include <cstring>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

Word Observation::note_on_thread(int slot) const {
  Hasher hasher;
  for (const std::span<const std::byte> notes : notes_.threads) {
    Word note = 0;
    std::memcpy(&note, &notes[slot * word_size], word_size);
    hasher.add(note);
  }
  return hasher.value();
}

void Observation::fail(int code, const std::function<std::string()>& describe) {
  model_code_runs = false;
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
  subjects_.at(subject) = &memory_.heap.find(address_of(object))->node;
  undo_.save(subject_count_);
  subject_count_ = std::max(subject_count_, static_cast<std::size_t>(subject) + 1);
}

} // namespace ctlpool::engine::cached
