#include "engine/cached/threads/execution.hpp"

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"
#include "engine/call_stack.hpp"
#include "support/debugger.hpp"

namespace ctlpool::engine::cached {

void Execution::suspend() {
  threads_.self().trailing_accesses = trailing_.keep();
  if (mode_.traced) [[unlikely]]
    tracing_.note_stop(threads_.current());
  threads_.suspend();
}

void Execution::record_move(Operation operation) {
  const HostScope host;
  mode_.record->push_back({.thread = threads_.current(), .operation = operation});
}

void Execution::remember(Word value) {
  Word& history = threads_.self().history;
  history = Hasher::of(history, in_model(without_tag(value)) ? heap_base : value);
}

void Execution::report(Operation operation, Address object, Word before, Word after) {
  if (mode_.keeps_history) {
    remember(static_cast<Word>(operation));
    remember(before);
  }
  if (mode_.traced) tracing_.report({threads_.current(), operation, object, before, after});
}

int Execution::next_answer(int count) {
  if (count <= 1) return 0;
  end_any_peek();
  Choices& choices = *choices_;
  if (choices.met == Choices::capacity) reach_limit("the limit on choices in one step");
  const std::uint8_t index = choices.met++;
  choices.counts[index] = static_cast<std::uint8_t>(count);
  if (index >= choices.given) choices.answers[index] = 0;
  const int answer = choices.answers[index] % count;
  if (mode_.keeps_history) remember(answer);
  return answer;
}

int Execution::record_answer(int answer) {
  if (mode_.record != nullptr) {
    const HostScope host;
    mode_.record->back().choices.push_back(answer);
  }
  return answer;
}

int Execution::choose(int count) { return count > 1 ? record_answer(next_answer(count)) : 0; }

bool Execution::dictate(bool answer) {
  return record_answer(mode_.unreduced ? next_answer(2) : static_cast<int>(answer)) == 1;
}

int Execution::choose_unrecorded(int count) {
  constexpr int widest = UINT8_MAX;
  if (count <= widest) return next_answer(count);
  const int skipped = widest * choose_unrecorded((count + widest - 1) / widest);
  return skipped + next_answer(std::min(count - skipped, widest));
}

void Execution::note_stale_access(int behind) {
  note_luck();
  if (mode_.record != nullptr) mode_.record->back().behind = behind;
}

void Execution::peek(void (*look)(void*), void* argument) {
  const HostScope host;
  const Frame* const top_frame = ctlpool_top_frame;
  is_peeking_ = true;
  skipped_in_peek_ = 0;
  if (setjmp(end_of_peek_) == 0) look(argument); // NOLINT(cert-err52-cpp)
  is_peeking_ = false;
  peeked_.undo_to(0);
  ctlpool_top_frame = top_frame;
}

void Execution::fail(FaultKind kind, std::string_view message, Address address) {
  model_code_runs = false;
  end_any_peek();
  Fault fault{.kind = kind, .message = std::string(message)};
  if (mode_.traced && (kind == FaultKind::crash || kind == FaultKind::uninitialised_read ||
                       kind == FaultKind::unmodelled))
    fault.parties = {{.thread = threads_.current(),
                      .doing = kind == FaultKind::crash ? Doing::crashes : Doing::uses,
                      .stack = capture_call_stack()}};
  else if (mode_.traced && kind != FaultKind::leak) fault.parties = tracing_.conflicting_accesses();
  stop({.fault = std::move(fault), .address = address});
}

void Execution::reach_limit(std::string_view phrase, Limit::Kind kind) {
  model_code_runs = false;
  end_any_peek();
  stop({.limit = {std::string(phrase), kind}});
}

void Execution::stop(Halt halt) {
  if (halt.fault) support::StopAtFault::note_fault();
  halt_ = std::move(halt);
  is_peeking_ = false;
  threads_.leave();
}

} // namespace ctlpool::engine::cached
