#include "engine/cached/search.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/resource.h>

#include "engine/budget.hpp"
#include "engine/cached/crew.hpp"
#include "engine/cached/full_search.hpp"
#include "engine/cached/replay.hpp"
#include "engine/cached/shallow_search.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::uint64_t steps_between_looks = 512; // at the budget, the facts and the crew
constexpr std::uint64_t first_round = 4096;
constexpr std::uint64_t shallow_share = 16; // the full search takes this many steps for each of its
constexpr std::uint64_t steps_worth_a_fork = 60'000;
constexpr std::uint64_t steps_for_a_short_trace = 600'000;
constexpr int warm_up_walks = 40;
constexpr std::size_t longest_walk = 2000;

/// The most that one table may take. Only address space is reserved, but a limit may apply to that.
std::size_t table_bytes(const Settings& settings) {
  const std::size_t wanted = settings.memory_limit_bytes.value_or(std::size_t{64} << 30U);
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::clamp<std::size_t>(std::min<std::size_t>(wanted, address_space.rlim_cur / 16),
                                 std::size_t{1} << 20U, std::size_t{1} << 40U);
}

bool same_fault(const Halt& left, const Halt& right) {
  return left.fault && right.fault && left.fault->kind == right.fault->kind &&
         left.fault->code == right.fault->code;
}

int switches_in(const Path& path) {
  int switches = 0;
  for (std::size_t index = 1; index < path.size(); ++index)
    switches += path[index].thread != path[index - 1].thread ? 1 : 0;
  return switches;
}

/// Where a member of the crew leaves what it found.
struct Mailbox {
  static constexpr std::size_t capacity = 1U << 16U;
  std::atomic<bool> claimed;
  std::atomic<bool> full;
  std::size_t length;
  std::array<Transition, capacity> path;
};

/// One exploration, from the first guess about the program to the verdict.
class Explorer {
public:
  Explorer(Machine& machine, const Settings& settings, Budget& budget, Sharing sharing)
      : machine_(machine), settings_(settings), budget_(budget),
        finished_(table_bytes(settings), sharing), sets_(table_bytes(settings), sharing),
        full_(machine, finished_, sets_), mail_(sizeof(Mailbox), sharing),
        shallow_(machine, table_bytes(settings), Cost::preemptions,
                 [](const Halt& /*halt*/) { return true; }) {}

  /// Returns nothing if the program turns out to need wider clocks than the machine has.
  std::optional<Exploration> run() {
    const bool was_wide = machine_.facts().has(Habit::needs_many_threads);
    try {
      while (attempt() == End::learned) {
        if (!was_wide && machine_.facts().has(Habit::needs_many_threads)) return std::nullopt;
      }
    } catch (const std::bad_alloc&) {
      result_.limit = "the memory limit";
    }
    crew_.dismiss();
    result_.states = states();
    if (machine_.facts().has(Habit::uses_weak_orders))
      result_.notes.emplace_back(
          "some atomic operations are relaxed: races were judged by the real "
          "orders, but stale reads were not explored");
    return result_;
  }

private:
  enum class End : std::uint8_t { done, learned, out_of_steps };

  [[nodiscard]] std::uint64_t states() const {
    return settings_.bound ? shallow_.states() : finished_.size() + full_.open_states();
  }
  [[nodiscard]] bool has_learned() const { return machine_.facts().version() != version_; }

  /// Searches under the present facts, until it has an answer or they change.
  End attempt() {
    crew_.dismiss();
    Mailbox& mailbox = *mail_.as<Mailbox>();
    mailbox.claimed = mailbox.full = false;
    finished_.clear();
    version_ = machine_.facts().version();
    result_.transitions = 0;
    if (settings_.bound) return search_within_bound();

    int bound = 0;
    for (std::uint64_t steps = first_round;; steps *= 2) {
      if (steps >= steps_worth_a_fork && crew_.empty()) hire_crew();
      full_.restart();
      if (const End end = advance(full_, steps); end != End::out_of_steps) return end;
      if (!std::exchange(warmed_up_, true)) warm_up();
      if (has_learned()) return End::learned;
      if (const End end = look_for_shallow_bugs(bound, steps / shallow_share);
          end != End::out_of_steps)
        return end;
    }
  }

  End search_within_bound() {
    for (int bound = 0; bound <= settings_.bound; ++bound) {
      shallow_.restart(bound);
      std::uint64_t steps = ~std::uint64_t{0};
      if (const End end = advance(shallow_, steps); end != End::out_of_steps) return end;
      if (!shallow_.was_confined()) break;
    }
    result_.coverage = Coverage::as_asked;
    result_.notes.emplace_back("with a bound, outcomes and livelocks are not looked for");
    return End::done;
  }

  /// Tries rising numbers of preemptions from `bound` on, and leaves it at the first unfinished.
  End look_for_shallow_bugs(int& bound, std::uint64_t steps) {
    while (steps > 0) {
      shallow_.restart(bound);
      if (const End end = advance(shallow_, steps); end != End::out_of_steps) return end;
      if (steps > 0) ++bound;
    }
    return End::out_of_steps;
  }

  /// Runs a search for up to `steps`, and takes what it used off them. Only the full search ends
  /// the exploration by finishing.
  template <class Search> End advance(Search& search, std::uint64_t& steps) {
    for (std::uint64_t left = steps; left > 0;) {
      const std::uint64_t stretch = std::min(left, steps_between_looks);
      const Pause pause = search.run(stretch);
      if constexpr (std::is_same_v<Search, ShallowSearch>) steps = left - stretch;
      left -= stretch;
      if (has_learned()) return End::learned;
      if (pause == Pause::found) return conclude(search.finding());
      if (pause == Pause::finished) {
        if constexpr (std::is_same_v<Search, FullSearch>) return conclude_verified();
        return End::out_of_steps;
      }
      result_.transitions += stretch;
      if (mail_.as<Mailbox>()->full) return conclude(read_mail());
      if (++looks_ % 256 == 0 && crew_.has_lost_a_member())
        return stop("a search process was killed");
      if (budget_.spent(states())) return stop(budget_.limit());
    }
    return End::out_of_steps;
  }

  End stop(std::string_view limit) {
    result_.limit = limit;
    return End::done;
  }

  /// Random runs reach code that depth-first order comes to late, and so learn its facts early.
  void warm_up() {
    std::minstd_rand random(1); // NOLINT(cert-msc*): the same counts on every run
    for (int walk = 0; walk < warm_up_walks; ++walk) {
      machine_.reset();
      Transition transition;
      for (std::size_t length = 0; length < longest_walk && !machine_.halted(); ++length) {
        const ThreadSet threads = machine_.runnable();
        if (threads.empty()) break;
        if (!threads.has(transition.thread) || random() % 4 == 0)
          transition.thread = threads.nth(static_cast<int>(random() % threads.size()));
        transition.choices = {.given = 1, .answers = {static_cast<std::uint8_t>(random())}};
        machine_.step(transition);
      }
    }
  }

  void hire_crew() {
    crew_.hire(settings_.jobs - 1, [this](int member) {
      FullSearch search(machine_, finished_, sets_, static_cast<unsigned>(member));
      search.restart();
      Pause pause = Pause::out_of_steps;
      while (pause == Pause::out_of_steps && !has_learned())
        pause = search.run(steps_between_looks);
      const Path& path = search.finding().path;
      Mailbox& mailbox = *mail_.as<Mailbox>();
      // What does not fit, the leader finds for itself: a faulty state never enters the table.
      if (pause != Pause::found || path.size() > Mailbox::capacity ||
          mailbox.claimed.exchange(true))
        return;
      std::ranges::copy(path, mailbox.path.begin());
      mailbox.length = path.size();
      mailbox.full = true;
    });
  }

  Finding read_mail() {
    const Mailbox& mailbox = *mail_.as<Mailbox>();
    Path path(mailbox.path.begin(), mailbox.path.begin() + mailbox.length);
    machine_.reset();
    for (Transition transition : path) {
      if (has_learned() || !machine_.step(transition)) break;
    }
    if (!machine_.halted()) machine_.runnable();
    return {std::move(path), machine_.halted() ? machine_.halt() : Halt{.fault = livelock()}};
  }

  End conclude_verified() {
    crew_.dismiss();
    if (has_learned()) return End::learned;
    result_.coverage = Coverage::every_schedule;
    result_.outcomes = sets_.members(full_.outcomes());
    const auto count = static_cast<double>(states());
    result_.notes.push_back(fmt::format(
        "the chance that two states shared a fingerprint is about {:.0e}", count * count / 0x1p65));
    return End::done;
  }

  End conclude(Finding finding) {
    crew_.dismiss();
    if (has_learned()) return End::learned;
    if (!finding.halt.fault) return stop(finding.halt.limit);
    const bool is_livelock = finding.halt.fault->kind == FaultKind::livelock;
    if (!is_livelock) shorten(finding);
    // A path means something only under the facts that it was found with.
    if (has_learned()) return End::learned;
    result_.schedule = schedule_of(machine_, finding);
    const Replayed replayed = follow(machine_, result_.schedule);
    if (!replayed.misfit.empty() || (!is_livelock && !(replayed.halt && replayed.halt->fault)))
      throw std::logic_error("a fault did not come back when its schedule was replayed: " +
                             finding.halt.fault->message);
    result_.fault = (replayed.halt ? *replayed.halt : finding.halt).fault;
    result_.schedule.resize(replayed.moves_made);
    return End::done;
  }

  /// Looks for the same fault with fewer switches, for a limited time.
  void shorten(Finding& finding) {
    const Halt wanted = finding.halt;
    ShallowSearch search(machine_, table_bytes(settings_), Cost::switches,
                         [&](const Halt& halt) { return same_fault(halt, wanted); });
    std::uint64_t steps = 0;
    for (int bound = 0; bound < switches_in(finding.path); ++bound) {
      search.restart(bound);
      Pause pause = Pause::out_of_steps;
      for (; pause == Pause::out_of_steps; steps += steps_between_looks) {
        if (steps > steps_for_a_short_trace || has_learned() || budget_.spent(states())) return;
        pause = search.run(steps_between_looks);
      }
      if (pause == Pause::found) finding = search.finding();
    }
  }

  Machine& machine_;
  const Settings& settings_;
  Budget& budget_;
  StateTable finished_;
  OutcomeSets sets_;
  FullSearch full_;
  Region mail_;
  ShallowSearch shallow_;
  Crew crew_;
  std::uint64_t version_ = 0;
  std::uint64_t looks_ = 0;
  bool warmed_up_ = false;
  Exploration result_;
};

} // namespace

Exploration explore(const Program& program, Observer& observer, const Settings& settings) {
  const Sharing sharing = settings.jobs > 1 ? Sharing::with_children : Sharing::this_process;
  Budget budget(settings);
  std::optional<Exploration> result;
  try {
    Facts facts(sharing);
    while (!result) {
      with_machine(program, observer, facts, [&](Machine& machine) {
        result = Explorer(machine, settings, budget, sharing).run();
      });
    }
  } catch (const std::bad_alloc&) {
    result = {.limit = "the memory limit"};
  }
  return *result;
}

Replay replay(const Program& program, Observer& observer, const Schedule& schedule) {
  Facts facts(Sharing::this_process);
  facts.learn(Habit::needs_many_threads);
  Replay result;
  with_machine(program, observer, facts, [&](Machine& machine) {
    const Replayed replayed = follow(machine, schedule);
    result = {.moves_made = replayed.moves_made, .misfit = replayed.misfit};
    if (replayed.halt) result.fault = replayed.halt->fault;
    if (replayed.halt && !result.fault)
      result.misfit = fmt::format("it reaches {}", replayed.halt->limit);
  });
  return result;
}

} // namespace ctlpool::engine::cached
