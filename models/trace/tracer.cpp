#include "trace/tracer.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/call_stack.hpp"
#include "trace/sources.hpp"

namespace ctlpool::trace {

using engine::Operation;

namespace {

/// A thread runs up to its first operation at once, so it announces a call long before the call
/// does anything. This moves each announcement down to the thread's next step.
void defer_calls(std::vector<Moment>& moments) {
  for (auto call = moments.end(); call != moments.begin();) {
    if ((--call)->step.operation != call_operation) continue;
    const auto next = std::find_if(call + 1, moments.end(), [&](const Moment& moment) {
      return moment.step.thread == call->step.thread;
    });
    if (next == moments.end() || next == call + 1) continue;
    call->step.ctl = std::prev(next)->step.ctl;
    call->step.queue = std::prev(next)->step.queue;
    std::rotate(call, call + 1, next);
  }
}

std::vector<TraceStep> steps_of(std::vector<Moment> moments) {
  std::vector<TraceStep> steps;
  for (Moment& moment : moments) steps.push_back(std::move(moment.step));
  return steps;
}

} // namespace

void Tracer::restart() {
  entries_.clear();
  names_ = {"main"};
  thread_in_slot_ = {};
  ctl_address_ = 0;
  ctl_.reset();
}

void Tracer::name_ctl(const void* address) {
  ctl_address_ = reinterpret_cast<std::uintptr_t>(address);
  ctl_ = Ctl::running;
}

void Tracer::name_thread(int slot, std::string name) {
  names_.at(thread_in_slot_.at(slot)) = std::move(name);
}

std::string Tracer::name_of(int slot) const { return names_.at(thread_in_slot_.at(slot)); }

void Tracer::add(const engine::Event& event, std::optional<std::string> note) {
  entries_.push_back({thread_in_slot_.at(event.thread), event, std::move(note), ctl_,
                      entries_.empty() ? std::vector<std::string>() : entries_.back().queue});
}

void Tracer::add_event(const engine::Event& event) {
  if (event.operation == Operation::start && event.thread != 0) {
    thread_in_slot_.at(event.thread) = names_.size();
    names_.push_back(fmt::format("thread-{}", names_.size()));
  }
  add(event, std::nullopt);
}

void Tracer::add_note(int slot, std::string text) {
  add({.thread = slot, .stack = detailed_ ? engine::capture_call_stack() : engine::CallStack()},
      std::move(text));
}

void Tracer::show_ctl(Ctl ctl) {
  ctl_ = ctl;
  if (detailed_ && !entries_.empty()) entries_.back().ctl = ctl;
}

void Tracer::show_queue(std::vector<std::string> queue) {
  if (!entries_.empty()) entries_.back().queue = std::move(queue);
}

std::vector<SourceFrame> Tracer::frames_of(const engine::CallStack& stack,
                                           std::string* callee) const {
  std::vector<SourceFrame> frames = symbolise(stack, wanted_, callee);
  if (folder_.empty()) return frames;
  for (SourceFrame& frame : frames) frame.file = (folder_ / frame.file).lexically_normal();
  return frames;
}

Moment Tracer::moment_of(const Entry& entry) const {
  const engine::Event& event = entry.event;
  Moment moment{.step = {.thread = names_.at(entry.thread),
                         .operation = std::string(entry.is_call ? call_operation : note_operation),
                         .text = entry.note.value_or(""),
                         .ctl = entry.ctl,
                         .queue = entry.queue},
                .object = event.object,
                .before = event.before,
                .after = event.after};
  moment.step.frames = frames_of(event.stack, &moment.callee);
  if (entry.note) return moment;
  moment.operation = event.operation;
  moment.step.operation = engine::name_of(event.operation);
  return moment;
}

std::vector<Moment> Tracer::moments(std::span<const engine::Party> parties) const {
  std::vector<Moment> moments;
  std::array<std::size_t, engine::max_threads> thread_in_slot{};
  std::map<std::uintptr_t, std::size_t> spawns; // by the slot that is about to start
  std::size_t events = 0;
  const auto add_accesses = [&] {
    for (const engine::Party& party : parties) {
      if (party.events_before != events || moments.empty()) continue;
      moments.push_back({.step = {.thread = names_.at(thread_in_slot.at(party.thread)),
                                  .operation = std::string(access_operation),
                                  .text = words_for(party.doing),
                                  .frames = frames_of(party.stack),
                                  .ctl = moments.back().step.ctl,
                                  .queue = moments.back().step.queue}});
    }
  };
  for (const Entry& entry : entries_) {
    if (!entry.note) {
      add_accesses();
      ++events;
    }
    thread_in_slot.at(entry.event.thread) = entry.thread;
    Moment& moment = moments.emplace_back(moment_of(entry));
    if (moment.is(Operation::spawn)) spawns[moment.object] = moments.size() - 1;
    if (moment.is(Operation::start) && spawns.contains(entry.event.thread))
      moments[spawns[entry.event.thread]].spawned = moment.step.thread;
  }
  add_accesses();
  defer_calls(moments);
  word_plainly(moments, ctl_address_);
  if (ctl_) word_in_pool_terms(moments);
  mark_stale_reads(moments);
  return moments;
}

std::vector<TraceStep> Tracer::steps() const { return steps_of(moments({})); }

void Tracer::explain(std::span<const engine::Party> parties, Violation& violation) const {
  std::vector<Moment> all = moments(parties);
  for (const engine::Party& party : parties) {
    Participant& participant = violation.participants.emplace_back(
        name_of(party.thread), words_for(party.doing), frames_of(party.stack));
    if (ctl_) word_in_pool_terms(participant);
    word_plainly(participant, all);
    if (party.holder) word_holder(participant, name_of(*party.holder), all);
    add_excerpts(participant.frames, violation.sources);
  }
  violation.trace = steps_of(std::move(all));
  for (const TraceStep& step : violation.trace) add_excerpts(step.frames, violation.sources);
}

} // namespace ctlpool::trace
