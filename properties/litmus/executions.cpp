// Builds every execution of a test, an event at a time, and keeps those that the axioms allow.

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "properties/litmus/axioms.hpp"
#include "properties/litmus/test.hpp"

namespace ctlpool::litmus {
namespace {

using enum Event::Type;

constexpr int mutex_place = PLACES;

struct Progress {
  std::size_t next = 0;
  int polls = 0; // by the present instruction
  int latest = 0;
};

struct Candidate {
  Execution events;
  std::vector<Progress> threads;
  Outcome outcome{};
};

/// A mutex is a spin lock of its own.
Instruction without_mutex(const Instruction& instruction) {
  if (instruction.kind == LOCK) return {SPIN_LOCK, ACQUIRE, ACQUIRE, mutex_place, 1, 0, ALWAYS, 0};
  if (instruction.kind == UNLOCK) return {STORE, RELEASE, RELEASE, mutex_place, 0, 0, ALWAYS, 0};
  return instruction;
}

/// A round of a loop that goes on is no event: an execution is consistent without it.
bool ends_its_loop(const Instruction& instruction, int seen) {
  return (instruction.kind != AWAIT || seen == instruction.value) &&
         (instruction.kind != SPIN_LOCK || seen == 0);
}

std::optional<int> written_by(const Instruction& instruction, int seen) {
  switch (instruction.kind) {
  case ADD:
  case COUNT: return seen + instruction.value;
  case SPIN_LOCK: return 1;
  case EXCHANGE: return instruction.value;
  case COMPARE_EXCHANGE:
    return seen == instruction.expected ? std::optional(instruction.value) : std::nullopt;
  default: return std::nullopt;
  }
}

int final_value(const Execution& events, int place) {
  const auto rank_of = [place](const Event& event) {
    return event.type == write && event.place == place ? event.rank : -1;
  };
  return std::ranges::max(events, {}, rank_of).value;
}

void add_write(Execution& events, Event event) {
  for (Event& other : events)
    other.rank +=
        other.type == write && other.place == event.place && other.rank >= event.rank ? 1 : 0;
  events.push_back(event);
}

class Enumerator {
public:
  explicit Enumerator(const Test& test) : test_(test) {}

  Verdict run() {
    Candidate start{.events = {}, .threads = std::vector<Progress>(test_.threads.size())};
    for (int place = 0; place <= mutex_place; ++place)
      start.events.push_back({write, Event::initial, place, 0, RELAXED, true});
    visit(start);
    return verdict_;
  }

private:
  /// The same for one execution in whatever order it was built.
  static std::string key_of(const Execution& events) {
    std::array<std::string, MOST_THREADS> threads;
    for (const Event& event : events) {
      if (event.thread != Event::initial)
        threads.at(event.thread) +=
            static_cast<char>('a' + (event.type == read ? events[event.source].rank : event.rank));
    }
    std::string key;
    for (const std::string& thread : threads) key += thread + ' ';
    return key;
  }

  void visit(const Candidate& candidate) {
    if (!seen_.insert(key_of(candidate.events)).second) return;
    const Judgement judgement = judge(candidate.events);
    verdict_.can_race |= judgement.has_a_race;
    if (!judgement.is_consistent || judgement.has_a_race) return;
    bool is_over = true;
    bool is_stuck = true;
    for (int thread = 0; thread < std::ssize(test_.threads); ++thread) {
      const Script& script = test_.threads[thread];
      const Progress& progress = candidate.threads[thread];
      const auto next =
          std::find_if(script.begin() + static_cast<int>(progress.next), script.end(),
                       [&](const Instruction& instruction) {
                         return instruction.needs == ALWAYS || instruction.needs == progress.latest;
                       });
      if (next == script.end()) continue;
      const Instruction instruction = without_mutex(*next);
      is_over = false;
      is_stuck &= !ends_its_loop(instruction, final_value(candidate.events, instruction.place));
      Candidate moved = candidate;
      moved.threads[thread].next = static_cast<std::size_t>(next - script.begin());
      extend(moved, thread, instruction);
    }
    if (is_over) finish(candidate);
    else verdict_.can_hang |= is_stuck;
  }

  void finish(const Candidate& candidate) {
    Outcome outcome = candidate.outcome;
    const bool is_freed = std::ranges::any_of(test_.threads, [](const Script& script) {
      return std::ranges::count(script, FREE, &Instruction::kind) > 0;
    });
    for (int place = 0; place < PLACES - (is_freed ? 1 : 0); ++place)
      outcome.at(MOST_RESULTS + place) = 1 + final_value(candidate.events, place) % RESULT_MODULUS;
    verdict_.outcomes.insert(outcome);
  }

  void extend(const Candidate& before, int thread, const Instruction& instruction) {
    const Kind kind = instruction.kind;
    const bool is_second = kind == POLL_TWO && before.threads[thread].polls % 2 == 1;
    const bool only_writes = kind == STORE || kind == WRITE || kind == FREE;
    const bool is_plain = kind == READ || kind == WRITE || kind == FREE;
    const Event event{.type = only_writes ? write : read,
                      .thread = thread,
                      .place = is_second ? (instruction.place + 1) % PLACES : instruction.place,
                      .value = instruction.value,
                      .order = is_plain ? RELAXED : instruction.order,
                      .is_plain = is_plain,
                      .frees = kind == FREE};
    if (kind == FENCE) {
      Candidate after = before;
      after.events.emplace_back(event).type = fence;
      ++after.threads[thread].next;
      return visit(after);
    }
    for (int source = 0; source < std::ssize(before.events); ++source) {
      const Event& other = before.events[source];
      if (other.type != write || other.place != event.place) continue;
      if (!only_writes) {
        if (ends_its_loop(instruction, other.value)) add_read(before, event, source, instruction);
        continue;
      }
      Candidate after = before;
      Event placed = event;
      placed.rank = other.rank + 1;
      add_write(after.events, placed);
      ++after.threads[thread].next;
      visit(after);
    }
  }

  void add_read(Candidate after, Event event, int source, const Instruction& instruction) {
    const Kind kind = instruction.kind;
    const int seen = after.events[source].value;
    const std::optional<int> written = written_by(instruction, seen);
    if (kind == COMPARE_EXCHANGE && !written) event.order = instruction.failure_order;
    event.source = source;
    after.events.push_back(event);
    if (written) {
      event.type = write;
      event.value = *written;
      event.ends_an_update = true;
      event.rank = after.events[source].rank + 1;
      add_write(after.events, event);
    }
    Progress& progress = after.threads[event.thread];
    const bool polls = kind == POLL || kind == POLL_TWO;
    if (polls && seen != instruction.value && ++progress.polls < (kind == POLL ? 1 : 2) * ROUNDS)
      return visit(after);
    progress.polls = 0;
    ++progress.next;
    if (kind != COUNT && kind != AWAIT && kind != SPIN_LOCK) {
      const int result = polls ? static_cast<int>(seen == instruction.value) : seen;
      after.outcome.at(instruction.result) = 1 + result % RESULT_MODULUS;
      const Script& script = test_.threads[event.thread];
      const bool is_needed = progress.next < script.size() && script[progress.next].needs != ALWAYS;
      progress.latest = is_needed ? result : 0;
    }
    visit(after);
  }

  const Test& test_;
  std::unordered_set<std::string> seen_;
  Verdict verdict_;
};

} // namespace

Verdict judge(const Test& test) { return Enumerator(test).run(); }

} // namespace ctlpool::litmus
