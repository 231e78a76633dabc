#include "engine/cached/threads/tracing.hpp"

#include <ranges>

#include "engine/cached/threads/host_scope.hpp"
#include "engine/call_stack.hpp"

namespace ctlpool::engine::cached {
namespace {

bool changes_memory(Doing doing) {
  return doing != Doing::reads && doing != Doing::reads_atomically && doing != Doing::allocates;
}

} // namespace

void Tracing::restart(Address watched) {
  watched_ = watched;
  accesses_.clear();
  events_reported_ = 0;
  lag_.reset();
}

void Tracing::report(const Event& event) {
  const HostScope host;
  Event traced = event;
  traced.stack = capture_call_stack();
  traced.lag = std::exchange(lag_, std::nullopt);
  observer_.on_event(traced);
  ++events_reported_;
}

void Tracing::note_stop(int slot) {
  const HostScope host;
  stopped_at_.at(slot) = capture_call_stack();
}

void Tracing::note_access(int slot, Address start, std::size_t size, Doing doing) {
  if (start >= watched_ + word_size || start + size <= watched_) return;
  const HostScope host;
  if (doing == Doing::allocates) accesses_.clear(); // those were to an earlier block
  accesses_.push_back({start,
                       size,
                       clock_of_(slot)[slot],
                       {.thread = slot,
                        .doing = doing,
                        .stack = capture_call_stack(),
                        .events_before = events_reported_}});
}

std::vector<Party> Tracing::conflicting_accesses() const {
  if (accesses_.empty()) return {};
  const Access& last = accesses_.back();
  const Access* ordered = nullptr;
  for (const Access& earlier : accesses_ | std::views::reverse | std::views::drop(1)) {
    const bool overlaps =
        earlier.start < last.start + last.size && last.start < earlier.start + earlier.size;
    const bool conflicts =
        earlier.party.thread != last.party.thread &&
        (changes_memory(earlier.party.doing) || changes_memory(last.party.doing));
    const bool ends =
        earlier.party.doing == Doing::frees || earlier.party.doing == Doing::leaves_scope;
    if (!overlaps || !(conflicts || ends)) continue;
    if (ends || clock_of_(last.party.thread)[earlier.party.thread] <= earlier.time)
      return {earlier.party, last.party};
    if (ordered == nullptr) ordered = &earlier;
  }
  if (ordered != nullptr) return {ordered->party, last.party};
  return {last.party};
}

CallStack Tracing::last_write() const {
  for (const Access& access : accesses_ | std::views::reverse) {
    if (changes_memory(access.party.doing)) return access.party.stack;
  }
  return {};
}

std::vector<Party> Tracing::allocation() const {
  if (accesses_.empty()) return {};
  return {accesses_.front().party};
}

} // namespace ctlpool::engine::cached
