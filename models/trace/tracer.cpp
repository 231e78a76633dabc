#include "trace/tracer.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/call_stack.hpp"
#include "trace/excerpts.hpp"

namespace ctlpool::trace {

using engine::Operation;

namespace {

constexpr std::size_t most_output = 4096;

std::string end_of(const std::string& output) {
  return output.size() <= most_output ? output : "..." + output.substr(output.size() - most_output);
}

/// A thread runs up to its first operation at once, so it announces a call long before the call
/// does anything. This moves each announcement down to the thread's next step.
void defer_calls(std::vector<Moment>& moments) {
  for (auto call = moments.end(); call != moments.begin();) {
    if (!(--call)->is(Remark::call)) continue;
    const auto next = std::find_if(call + 1, moments.end(), [&](const Moment& moment) {
      return moment.step.thread == call->step.thread;
    });
    if (next == moments.end() || next == call + 1) continue;
    call->step.ctl = std::prev(next)->step.ctl;
    call->step.queue = std::prev(next)->step.queue;
    std::rotate(call, call + 1, next);
  }
}

/// The pool makes one attempt at a task together with its hooks, and inside that one at the task.
bool is_in_a_task(const Site& site) {
  return std::ranges::count(site.frames, "attempt_task", &SourceFrame::function) > 1;
}

/// The program has no name for what they use, so it knows them only by the call that it wrote.
void mark_insides_of_the_library(std::span<Moment> moments) {
  for (Moment& moment : moments) {
    if (!moment.step.object.empty() && moment.variable.empty()) moment.step.inside = moment.callee;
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
  ctl_addresses_.clear();
  pools_.clear();
  chosen_pool_.reset();
  new_tasks_ = {};
  output_.clear();
  hangs_ = false;
}

void Tracer::name_ctl(const void* address) {
  ctl_addresses_.push_back(reinterpret_cast<std::uintptr_t>(address));
  pools_.emplace_back();
}

void Tracer::name_thread(int slot, std::string name) {
  names_.at(thread_in_slot_.at(slot)) = std::move(name);
}

std::string Tracer::name_of(int slot) const { return names_.at(thread_in_slot_.at(slot)); }

void Tracer::add(const engine::Event& event, std::optional<std::string> note) {
  std::optional<std::size_t> ctl_of;
  for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
    if (ctl_addresses_[pool] == event.object) ctl_of = pool;
  }
  entries_.push_back({thread_in_slot_.at(event.thread), event, std::move(note), pools_, ctl_of});
}

void Tracer::add_event(const engine::Event& event) {
  if (event.operation == Operation::start && event.thread != 0) {
    thread_in_slot_.at(event.thread) = names_.size();
    names_.push_back(fmt::format("thread-{}", names_.size()));
  }
  add(event, std::nullopt);
  entries_.back().new_tasks = std::exchange(new_tasks_.at(event.thread), {});
}

void Tracer::add_note(int slot, std::string text) {
  add({.thread = slot, .stack = detailed_ ? engine::capture_call_stack() : engine::CallStack()},
      std::move(text));
}

void Tracer::add_output(std::string_view text) {
  output_ += text;
  if (output_.size() > 4 * most_output) output_.erase(0, output_.size() - 2 * most_output);
}

void Tracer::show_ctl(Ctl ctl, std::size_t pool) {
  pools_.at(pool).ctl = ctl;
  if (detailed_ && !entries_.empty() && pool < entries_.back().pools.size())
    entries_.back().pools[pool].ctl = ctl;
}

void Tracer::show_queue(std::vector<std::string> queue, std::size_t pool) {
  if (pool >= pools_.size()) return;
  pools_[pool].queue = queue;
  if (!entries_.empty() && pool < entries_.back().pools.size())
    entries_.back().pools[pool].queue = std::move(queue);
}

std::size_t Tracer::shown_pool() const {
  if (chosen_pool_) return *chosen_pool_;
  for (const Entry& entry : entries_ | std::views::reverse) {
    if (entry.ctl_of) return *entry.ctl_of;
  }
  return 0;
}

Site Tracer::site_of(const engine::CallStack& stack) const {
  Site site = symbolise(stack, wanted_);
  if (folder_.empty()) return site;
  for (SourceFrame& frame : site.frames) frame.file = (folder_ / frame.file).lexically_normal();
  return site;
}

std::string Tracer::describe_place(const engine::CallStack& stack) const {
  const Site site = site_of(stack);
  if (site.frames.empty()) return "";
  const std::string atomic = only_name(site.objects, support::ObjectKind::atomic);
  return fmt::format("{}{}{}:{}", atomic, atomic.empty() ? "" : " at ",
                     std::filesystem::path(site.frames.back().file).filename().string(),
                     site.frames.back().line);
}

Moment Tracer::moment_of(const Entry& entry, std::size_t pool) const {
  const engine::Event& event = entry.event;
  Site site = site_of(event.stack);
  const bool has_pool = pool < entry.pools.size();
  const bool is_of_another = entry.ctl_of.value_or(pool) != pool;
  return {.step = {.thread = names_.at(entry.thread),
                   .kind = entry.note ? StepKind(entry.remark) : event.operation,
                   .text = entry.note.value_or(""),
                   .frames = std::move(site.frames),
                   .ctl = has_pool ? std::optional(entry.pools[pool].ctl) : std::nullopt,
                   .queue = has_pool ? entry.pools[pool].queue : std::vector<std::string>(),
                   .is_failed_start = entry.is_failed_start},
          .object = event.object,
          .before = event.before,
          .after = event.after,
          .callee = std::move(site.callee),
          .given = std::move(site.objects),
          .is_on_ctl = entry.ctl_of.has_value(),
          .other_pool = is_of_another ? fmt::format("pool-{}", entry.ctl_of.value_or(0) + 1) : "",
          .new_tasks = entry.new_tasks,
          .lag = event.lag};
}

Moment Tracer::moment_of(const engine::Party& party) const {
  if (party.doing == engine::Doing::spins)
    return {.step = {.thread = {}, .kind = Remark::note, .text = "from here on the rows repeat"}};
  Site site = site_of(party.stack);
  return {.step = {.thread = {},
                   .kind = Remark::access,
                   .text = words_for_access(party.doing, site.objects),
                   .frames = std::move(site.frames)},
          .access = &party};
}

std::vector<Moment> Tracer::moments(std::span<const engine::Party> parties) const {
  std::vector<Moment> moments;
  std::array<std::size_t, engine::max_threads> thread_in_slot{};
  std::map<std::uintptr_t, std::size_t> spawns; // by the slot that is about to start
  std::size_t events = 0;
  const std::size_t pool = shown_pool();
  std::set<const engine::Party*> placed;
  const auto add_accesses = [&](bool only_of_a_task = false) {
    for (const engine::Party& party : parties) {
      if (party.events_before != events || moments.empty() ||
          (only_of_a_task && !is_in_a_task(site_of(party.stack))) || !placed.insert(&party).second)
        continue;
      Moment moment = moment_of(party);
      moment.step.thread = names_.at(thread_in_slot.at(party.thread));
      moment.step.ctl = moments.back().step.ctl;
      moment.step.queue = moments.back().step.queue;
      moments.push_back(std::move(moment));
    }
  };
  for (const Entry& entry : entries_) {
    if (!entry.note) {
      add_accesses();
      ++events;
    }
    if (entry.ends_task) add_accesses(/*only_of_a_task=*/true);
    thread_in_slot.at(entry.event.thread) = entry.thread;
    Moment& moment = moments.emplace_back(moment_of(entry, pool));
    if (!entry.note) moment.event = events - 1;
    if (moment.is(Operation::spawn)) spawns[moment.object] = moments.size() - 1;
    if (moment.is(Operation::start) && spawns.contains(entry.event.thread))
      moments[spawns[entry.event.thread]].spawned = moment.step.thread;
  }
  add_accesses();
  defer_calls(moments);
  word_plainly(moments);
  if (!pools_.empty()) word_in_pool_terms(moments);
  else if (finds_calls_) mark_insides_of_the_library(moments);
  mark_stale_reads(moments);
  mark_older_stores(moments);
  if (finds_calls_ && !pools_.empty()) return with_calls_of_the_library(std::move(moments));
  return moments;
}

std::vector<TraceStep> Tracer::steps() const { return steps_of(moments({})); }

void Tracer::explain(std::span<const engine::Party> parties, Violation& violation) const {
  std::vector<Moment> all = moments(parties);
  for (const engine::Party& party : parties) {
    Site site = site_of(party.stack);
    Participant& participant = violation.participants.emplace_back(
        name_of(party.thread), word_part(party, site.objects, all), std::move(site.frames));
    if (!pools_.empty()) word_in_pool_terms(participant, party.doing);
    if (party.holder) word_holder(participant, party.doing, name_of(*party.holder), all);
    add_excerpts(participant.frames, violation.sources);
  }
  violation.is_hang = hangs_;
  violation.output = end_of(output_);
  violation.trace = steps_of(std::move(all));
  for (const TraceStep& step : violation.trace) add_excerpts(step.frames, violation.sources);
}

} // namespace ctlpool::trace
