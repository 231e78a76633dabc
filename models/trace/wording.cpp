#include "trace/wording.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "trace/sources.hpp"

namespace ctlpool::trace {
namespace {

using engine::Operation;
using Object = std::pair<std::uintptr_t, ObjectKind>;

constexpr auto kind_names = std::to_array<std::string_view>({"atomic", "lock", "condition"});

std::optional<Object> object_of(const Moment& moment) {
  if (!moment.operation) return std::nullopt;
  switch (*moment.operation) {
  case Operation::load:
  case Operation::store:
  case Operation::update:
  case Operation::failed_update:
  case Operation::await: return Object{moment.object, ObjectKind::atomic};
  case Operation::lock:
  case Operation::try_lock:
  case Operation::unlock: return Object{moment.object, ObjectKind::lock};
  case Operation::wait:
  case Operation::wake:
  case Operation::notify: return Object{moment.object, ObjectKind::condition};
  default: return std::nullopt;
  }
}

/// Line 0 is code that the compiler wrote, such as that for the destructors of globals.
bool has_line(const TraceStep& step) {
  return !step.frames.empty() && step.frames.back().line != 0;
}

std::string without_underscore(std::string name) {
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// A line with one variable names its object. A line with several gives the first that is free.
std::map<Object, std::string> variables_of(std::span<const Moment> moments, Object ctl) {
  std::map<Object, std::string> variables{{ctl, "ctl_"}};
  std::set<std::string> taken{"ctl_"};
  for (const bool may_guess : {false, true}) {
    for (const Moment& moment : moments) {
      const std::optional<Object> object = object_of(moment);
      if (!object || moment.step.frames.empty() || variables.contains(*object) ||
          moment.callee.find("interrupt") != std::string::npos)
        continue;
      std::vector<std::string> names = variables_at(moment.step.frames.back(), object->second);
      if (may_guess) std::erase_if(names, [&](const auto& name) { return taken.contains(name); });
      if (names.empty() || (names.size() > 1 && !may_guess)) continue;
      taken.insert(variables[*object] = names.front());
    }
  }
  return variables;
}

void name_objects(std::span<Moment> moments, Object ctl) {
  const std::map<Object, std::string> variables = variables_of(moments, ctl);
  std::map<Object, std::string> names;
  std::map<std::string, int> uses;
  for (const bool in_source : {true, false}) { // so that the numbers that show start at 1
    for (Moment& moment : moments) {
      const std::optional<Object> object = object_of(moment);
      if (!object || has_line(moment.step) != in_source) continue;
      std::string& name = names[*object];
      if (name.empty()) {
        const auto variable = variables.find(*object);
        const bool is_known = variable != variables.end();
        name = is_known ? without_underscore(variable->second)
                        : kind_names.at(static_cast<std::size_t>(object->second));
        if (const int count = ++uses[name]; count > 1 || !is_known)
          name += fmt::format("#{}", count);
      }
      moment.step.object = name;
    }
  }
}

/// Addresses differ from run to run, so they go by the order in which they appear.
class Values {
public:
  std::string spell(std::uint64_t bits, bool is_ctl) {
    constexpr std::int64_t lowest_address = std::int64_t{1} << 40U;
    constexpr std::int64_t highest_address = std::int64_t{1} << 47U;
    if (is_ctl) return describe(Ctl{static_cast<std::int32_t>(bits)});
    const auto number = static_cast<std::int64_t>(bits);
    if (number >= lowest_address && number < highest_address)
      return fmt::format("ptr{}", pointers_.try_emplace(bits, pointers_.size() + 1).first->second);
    const bool is_int = number > INT32_MAX && number <= UINT32_MAX;
    return std::to_string(is_int ? static_cast<std::int32_t>(number) : number);
  }

private:
  std::map<std::uint64_t, std::size_t> pointers_;
};

std::string text_of(const Moment& moment, Operation operation, const std::string& before) {
  const std::string& object = moment.step.object;
  switch (operation) {
  case Operation::load: return fmt::format("read {}: {}", object, moment.value);
  case Operation::store: return fmt::format("{} = {}", object, moment.value);
  case Operation::update: return fmt::format("{}: {} -> {}", object, before, moment.value);
  case Operation::failed_update: return fmt::format("CAS fails: {} is {}", object, before);
  case Operation::try_lock:
    return fmt::format("try_lock {}: {}", object, moment.before == 0 ? "got it" : "held");
  case Operation::wait: return "wait on " + object;
  case Operation::wake:
    return std::array{"wake up", "time out", "wake up, interrupted"}.at(moment.before);
  case Operation::spawn: return "start " + moment.spawned;
  case Operation::start: return "begin";
  case Operation::exit: return "end";
  default: return fmt::format("{}{}{}", name_of(operation), object.empty() ? "" : " ", object);
  }
}

/// An engine reports a spurious wake-up as a notified one.
void word_spurious_wake_ups(std::span<Moment> moments) {
  std::map<std::string, std::uintptr_t> unnotified; // the condition that each thread waits on
  for (Moment& moment : moments) {
    if (moment.is(Operation::wait)) unnotified[moment.step.thread] = moment.object;
    if (moment.is(Operation::notify))
      std::erase_if(unnotified, [&](const auto& waiter) { return waiter.second == moment.object; });
    if (moment.is(Operation::wake) && unnotified.erase(moment.step.thread) > 0 &&
        moment.before == 0)
      moment.step.text = "wake up spuriously";
  }
}

/// Follows the locks that each thread holds, by the steps that took them.
class HeldLocks {
public:
  void follow(Moment& moment) {
    std::vector<Moment*>& held = by_thread_[moment.step.thread];
    if (moment.is(Operation::lock) || (moment.is(Operation::try_lock) && moment.before == 0))
      held.push_back(&moment);
    if (!moment.is(Operation::unlock)) return;
    const auto last = std::ranges::find(held | std::views::reverse, moment.object, &Moment::object);
    if (last.base() != held.begin()) held.erase(last.base() - 1);
  }

  const std::vector<Moment*>& of(const std::string& thread) { return by_thread_[thread]; }

  std::string describe(const std::string& thread) {
    std::set<std::string> names;
    for (const Moment* lock : of(thread)) names.insert(lock->step.object);
    return names.empty() ? "no lock" : fmt::to_string(fmt::join(names, " and "));
  }

private:
  std::map<std::string, std::vector<Moment*>> by_thread_;
};

} // namespace

std::string words_for(engine::Doing doing) {
  static constexpr std::array words{"waits for a lock",
                                    "waits for an atomic to change",
                                    "waits for a thread to end",
                                    "waits for the other threads to come to rest",
                                    "waits on a condition",
                                    "reads it",
                                    "writes it",
                                    "reads it atomically",
                                    "writes it atomically",
                                    "allocates it",
                                    "frees it",
                                    "leaves its scope",
                                    "uses it",
                                    "crashes"};
  static_assert(words.size() == static_cast<std::size_t>(engine::Doing::crashes) + 1);
  return words.at(static_cast<std::size_t>(doing));
}

std::string describe(Ctl ctl) {
  return fmt::format("{}/{}", run_state_name(ctl), worker_count_of(ctl));
}

void word_plainly(std::span<Moment> moments, std::uintptr_t ctl_address) {
  name_objects(moments, {ctl_address, ObjectKind::atomic});
  Values values;
  HeldLocks locks;
  for (Moment& moment : moments) {
    TraceStep& step = moment.step;
    locks.follow(moment);
    if (step.operation == access_operation && !step.text.starts_with("allocates"))
      step.text += ", holding " + locks.describe(step.thread);
    if (!moment.operation) {
      step.weight = Weight::key;
      continue;
    }
    const bool is_ctl = ctl_address != 0 && moment.object == ctl_address;
    const std::string before = values.spell(moment.before, is_ctl);
    moment.value = values.spell(moment.after, is_ctl);
    step.text = text_of(moment, *moment.operation, before);
    if (!has_line(step)) step.weight = Weight::plumbing;
  }
  word_spurious_wake_ups(moments);
}

void word_plainly(Participant& party, std::span<const Moment> moments) {
  if (party.frames.empty()) return;
  for (const Moment& moment : moments) {
    const TraceStep& step = moment.step;
    if (step.operation == access_operation && step.thread == party.thread &&
        step.frames == party.frames && step.text.starts_with(party.doing))
      party.doing = step.text;
  }
  for (const ObjectKind kind : {ObjectKind::atomic, ObjectKind::lock, ObjectKind::condition}) {
    const std::string some = fmt::format("{} {}", kind == ObjectKind::atomic ? "an" : "a",
                                         kind_names.at(static_cast<std::size_t>(kind)));
    const std::size_t at = party.doing.find(some);
    const std::vector<std::string> names = variables_at(party.frames.back(), kind);
    if (at != std::string::npos && names.size() == 1)
      party.doing.replace(at, some.size(), without_underscore(names.front()));
  }
}

void word_holder(Participant& party, const std::string& holder, std::span<Moment> moments) {
  HeldLocks locks;
  for (Moment& moment : moments) locks.follow(moment);
  const std::vector<Moment*>& held = locks.of(holder);
  for (Moment* lock : held) lock->step.weight = Weight::key;
  if (held.size() == 1 && party.doing.starts_with("waits for"))
    party.doing = "waits for " + held.front()->step.object;
  party.doing += fmt::format(", which {} holds", holder);
}

} // namespace ctlpool::trace
