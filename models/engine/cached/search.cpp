#include "engine/cached/cached.hpp"

#include <algorithm>
#include <atomic>

#include <stdexcept>
#include <system_error>

#include <fmt/format.h>
#include <sys/resource.h>

#include "engine/budget.hpp"
#include "engine/cached/crew.hpp"
#include "engine/cached/full_search.hpp"
#include "engine/cached/random_walks.hpp"
#include "engine/cached/replay.hpp"
#include "engine/cached/shallow_search.hpp"
#include "engine/cached/shorten.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::uint64_t steps_between_looks = 512; // at the budget, the facts and the crew
constexpr std::uint64_t first_round = 4096;
// For so many steps of the full search, each of the others gets one. A walk's steps cost less.
constexpr std::uint64_t shallow_share = 32;
constexpr std::uint64_t walk_share = 12;
constexpr std::uint64_t steps_worth_a_fork = 30'000;

constexpr std::string_view lost_process = "the loss of a search process";

/// The most that one table may take. Only address space is reserved, but a limit may apply to that.
std::size_t table_bytes(const Settings& settings) {
  const std::size_t wanted = settings.memory_limit_bytes.value_or(std::size_t{64} << 30U);
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::clamp<std::size_t>(std::min<std::size_t>(wanted, address_space.rlim_cur / 16),
                                 std::size_t{1} << 20U, std::size_t{1} << 40U);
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
  Explorer(Machine& machine, const Settings& settings, Budget& budget, support::Sharing sharing)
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
      result_.limit = Limit::of_memory();
    } catch (const std::system_error&) {
      result_.limit = Limit{std::string(lost_process)};
    }
    crew_.dismiss();
    result_.states = states();
    if (!settings_.bound) result_.transitions = full_.transitions() - transitions_before_;
    if (machine_.facts().has(Habit::may_read_stale_values))
      result_.notes.emplace_back("some atomic operations are weaker than seq_cst: races were "
                                 "judged by the real orders, but stale reads were not explored");
    return result_;
  }

private:
  /// `done`: the result stands. `finished`: one search has nothing left to visit.
  enum class End : std::uint8_t { done, learned, finished, out_of_steps };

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
    sets_.clear();
    version_ = machine_.facts().version();
    transitions_before_ = full_.transitions();

    if (settings_.bound) return search_within_bound();

    shallow_bound_ = 0;
    shallow_credit_ = shallow_price_ = 0;
    for (std::uint64_t done = 0;;) {
      if (done >= steps_worth_a_fork && crew_.empty()) hire_crew();
      // A new round loses the states that are still open, which are many in a large cycle.
      const bool loses_much = full_.open_states() > done / 256;
      const std::uint64_t round = first_round + (loses_much ? done : done / 4);
      done += round;
      full_.restart();
      End end = advance(full_, round);
      if (end == End::finished) return conclude_verified();
      if (end == End::out_of_steps) end = look_for_shallow_bugs(round / shallow_share);
      if (end == End::out_of_steps) end = advance(walks_, round / walk_share);
      if (end != End::out_of_steps) return end;
    }
  }

  End search_within_bound() {
    for (int bound = 0; bound <= settings_.bound; ++bound) {
      shallow_.restart(bound);
      if (const End end = advance(shallow_, ~std::uint64_t{0}); end != End::finished) return end;
      if (!shallow_.was_confined()) break;
    }
    result_.coverage = Coverage::as_asked;
    result_.notes.emplace_back("with a bound, outcomes and livelocks are not looked for");
    return End::done;
  }

  /// Tries rising numbers of preemptions. A bound that is not finished starts from nothing the next
  /// time, so steps are saved up until there are twice as many as it last had.
  End look_for_shallow_bugs(std::uint64_t steps) {
    shallow_credit_ += steps;
    if (shallow_credit_ < shallow_price_) return End::out_of_steps;
    shallow_.restart(shallow_bound_);
    const std::uint64_t before = result_.transitions;
    const End end = advance(shallow_, shallow_credit_);
    const std::uint64_t used = std::min(result_.transitions - before, shallow_credit_);
    shallow_credit_ -= used;
    shallow_price_ = 2 * used;
    if (end != End::finished) return end;
    ++shallow_bound_;
    return End::out_of_steps;
  }

  template <class Search> End advance(Search& search, std::uint64_t steps) {
    while (steps > 0) {
      const std::uint64_t stretch = std::min(steps, steps_between_looks);
      const Pause pause = search.run(stretch);
      if (has_learned()) return End::learned;
      if (pause == Pause::found) return conclude(search.finding());
      if (pause == Pause::finished) return End::finished;
      steps -= stretch;
      result_.transitions += stretch;
      if (mail_.as<Mailbox>()->full) return conclude(read_mail());
      if (++looks_ % 256 == 0 && crew_.has_lost_a_member()) return stop(lost_process);
      if (budget_.spent(states())) return stop(budget_.limit().phrase);
    }
    return End::out_of_steps;
  }

  End stop(std::string_view limit) {
    result_.limit = Limit{std::string(limit)};
    return End::done;
  }

  void hire_crew() {
    crew_.hire(settings_.jobs - 1, [this](int member) {
      FullSearch search(machine_, finished_, sets_, static_cast<unsigned>(member));
      search.restart();
      Pause pause = Pause::out_of_steps;
      while (pause == Pause::out_of_steps && !has_learned())
        pause = search.run(steps_between_looks);
      if (pause != Pause::found) return;
      const Path path = search.finding().path;
      Mailbox& mailbox = *mail_.as<Mailbox>();
      // What does not fit, the leader finds for itself: a faulty state never enters the table.
      if (path.size() > Mailbox::capacity || mailbox.claimed.exchange(true)) return;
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
    // They have only finished states left to visit, but one may be about to announce a new fact.
    if (!crew_.wait()) return stop(lost_process);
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
    if (!is_livelock)
      shorten(machine_, finding, table_bytes(settings_),
              [this] { return has_learned() || budget_.spent(states()); });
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

  Machine& machine_;
  const Settings& settings_;
  Budget& budget_;
  StateTable finished_;
  OutcomeSets sets_;
  FullSearch full_;
  support::Region mail_;
  ShallowSearch shallow_;
  RandomWalks walks_{machine_, settings_.seed};
  Crew crew_;
  std::uint64_t version_ = 0;
  std::uint64_t transitions_before_ = 0; // by attempts that were given up
  std::uint64_t looks_ = 0;
  int shallow_bound_ = 0;
  std::uint64_t shallow_credit_ = 0;
  std::uint64_t shallow_price_ = 0;
  Exploration result_;
};

} // namespace

Exploration explore(const Program& program, Observer& observer, const Settings& settings) {
  const support::Sharing sharing =
      settings.jobs > 1 ? support::Sharing::with_children : support::Sharing::this_process;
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
    result = {.limit = Limit::of_memory()};
  }
  return *result;
}

Replay replay(const Program& program, Observer& observer, const Schedule& schedule) {
  Facts facts(support::Sharing::this_process);
  facts.learn(Habit::needs_many_threads);
  Replay result;
  with_machine(program, observer, facts, [&](Machine& machine) {
    const Replayed replayed = follow(machine, schedule);
    result = {.moves_made = replayed.moves_made, .misfit = replayed.misfit};
    if (replayed.halt) result.fault = replayed.halt->fault;
    else if (replayed.misfit.empty() && ends_in_livelock(machine, schedule))
      result.fault = livelock();
    if (replayed.halt && !result.fault)
      result.misfit = fmt::format("it reaches {}", replayed.halt->limit);
  });
  return result;
}

} // namespace ctlpool::engine::cached
