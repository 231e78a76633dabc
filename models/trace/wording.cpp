#include "trace/wording.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

namespace ctlpool::trace {
namespace {

using engine::Doing;
using engine::Operation;
using support::ObjectKind;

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
  case Operation::yield:
    return moment.after == engine::Event::gives_up_a_spin ? "the other rounds go the same way"
                                                          : "yield";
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
                                    "crashes",
                                    "goes round for ever"};
  static_assert(words.size() == static_cast<std::size_t>(engine::Doing::spins) + 1);
  return words.at(static_cast<std::size_t>(doing));
}

std::string describe(Ctl ctl) {
  return fmt::format("{}/{}", run_state_name(ctl), worker_count_of(ctl));
}

void word_plainly(std::span<Moment> moments) {
  name_objects(moments);
  Values values;
  HeldLocks locks;
  for (Moment& moment : moments) {
    TraceStep& step = moment.step;
    locks.follow(moment);
    if (moment.access != nullptr && moment.access->doing != Doing::allocates)
      step.text += ", holding " + locks.describe(step.thread);
    if (!step.is_operation()) {
      step.weight = Weight::key;
      continue;
    }
    const std::string before = values.spell(moment.before, moment.is_on_ctl);
    moment.value = values.spell(moment.after, moment.is_on_ctl);
    step.text = text_of(moment, std::get<Operation>(step.kind), before);
    if (!moment.has_line()) step.weight = Weight::plumbing;
  }
  word_spurious_wake_ups(moments);
}

std::string word_part(const engine::Party& party, std::span<const support::ObjectName> given,
                      std::span<const Moment> moments) {
  const auto access = std::ranges::find(moments, &party, &Moment::access);
  if (access != moments.end() && !access->step.frames.empty()) return access->step.text;
  const auto naming = [&](ObjectKind kind, fmt::format_string<const std::string&> words) {
    const std::string name = only_name(given, kind);
    return name.empty() ? words_for(party.doing) : fmt::format(words, name);
  };
  switch (party.doing) {
  case Doing::waits_for_lock: return naming(ObjectKind::lock, "waits for {}");
  case Doing::waits_for_atomic: return naming(ObjectKind::atomic, "waits for {} to change");
  case Doing::waits_on_condition: return naming(ObjectKind::condition, "waits on {}");
  default: return words_for(party.doing);
  }
}

void word_holder(Participant& party, Doing doing, const std::string& holder,
                 std::span<Moment> moments) {
  HeldLocks locks;
  for (Moment& moment : moments) locks.follow(moment);
  const std::vector<Moment*>& held = locks.of(holder);
  for (Moment* lock : held) lock->step.weight = Weight::key;
  if (held.size() == 1 && doing == Doing::waits_for_lock)
    party.doing = "waits for " + held.front()->step.object;
  party.doing += fmt::format(", which {} holds", holder);
}

} // namespace ctlpool::trace
