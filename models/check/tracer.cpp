#include "check/tracer.hpp"

#include <utility>

#include <fmt/format.h>

#include "engine/call_stack.hpp"

namespace ctlpool::check {

using engine::Operation;

std::string describe(Ctl ctl) {
  return fmt::format("{}/{}", run_state_name(ctl), worker_count_of(ctl));
}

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

std::string Tracer::text_of(const engine::Event& event) const {
  const bool is_ctl = event.object == ctl_address_;
  const auto value = [&](std::uint64_t bits) {
    if (is_ctl) return describe(Ctl{static_cast<std::int32_t>(bits)});
    const auto number = static_cast<std::int64_t>(bits);
    const bool is_small = number >= INT32_MIN && number <= UINT32_MAX;
    return is_small ? std::to_string(static_cast<std::int32_t>(number))
                    : std::string("a large value");
  };
  const std::string_view object = is_ctl ? "ctl " : "";
  switch (event.operation) {
  case Operation::load: return fmt::format("read {}{}", object, value(event.before));
  case Operation::store:
  case Operation::update:
    return fmt::format("change {}{} -> {}", object, value(event.before), value(event.after));
  case Operation::failed_update:
    return fmt::format("compare-and-set fails on {}{}", object, value(event.before));
  case Operation::wake:
    return std::array{"wake: notified", "wake: timed out", "wake: interrupted"}.at(event.before);
  default: return std::string(engine::name_of(event.operation));
  }
}

std::vector<TraceStep> Tracer::steps() const {
  std::map<std::uintptr_t, std::string> objects{{0, ""},
                                                {ctl_address_, ctl_address_ != 0 ? "ctl" : ""}};
  std::vector<TraceStep> steps;
  for (const Entry& entry : entries_) {
    const engine::Event& event = entry.event;
    const std::uintptr_t object = event.operation == Operation::spawn ? 0 : event.object;
    steps.push_back(
        {.thread = names_.at(entry.thread),
         .operation = std::string(entry.note ? "note" : engine::name_of(event.operation)),
         .text = entry.note ? *entry.note : text_of(event),
         .object =
             objects.try_emplace(object, fmt::format("#{}", objects.size() - 1)).first->second,
         .frames = symbolise(event.stack, wanted_),
         .ctl = entry.ctl,
         .queue = entry.queue});
  }
  return steps;
}

std::vector<Participant> Tracer::participants(const engine::Fault& fault) const {
  std::vector<Participant> participants;
  for (const engine::Party& party : fault.parties) {
    std::string doing = party.doing;
    if (party.holder) doing += fmt::format(" that {} holds", name_of(*party.holder));
    participants.push_back({name_of(party.thread), doing, symbolise(party.stack, wanted_)});
  }
  return participants;
}

} // namespace ctlpool::check
