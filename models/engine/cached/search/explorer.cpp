#include "engine/cached/search/explorer.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>

#include "engine/budget.hpp"
#include "engine/cached/search/full_search.hpp"
#include "engine/cached/search/memo_trial.hpp"
#include "engine/cached/search/random_walks.hpp"
#include "engine/cached/search/replay.hpp"
#include "engine/cached/search/shallow_search.hpp"
#include "engine/cached/search/shorten.hpp"
#include "engine/cached/search/worker_processes.hpp"
#include "support/resources.hpp"

namespace ctlpool::engine::cached {
namespace {

// Looks at the budget, the assumptions and the worker processes.
constexpr std::uint64_t steps_between_looks = 512;
constexpr std::uint64_t first_round = 4096;
// For so many steps of the full search, each of the others gets one. A walk's steps cost less.
constexpr std::uint64_t shallow_share = 32;
constexpr std::uint64_t walk_share = 12;
constexpr double chance_worth_a_note = 1e-6;

struct Overtaken {};

Limit lost_process() { return {"the loss of a search process"}; }

/// The most that one table may take. Only address space is reserved, but a limit may apply to that.
std::size_t table_bytes(const Settings& settings) {
  const std::size_t wanted = settings.memory_limit_bytes.value_or(std::size_t{64} << 30U);
  return std::clamp<std::size_t>(std::min(wanted, support::address_space_limit() / 16),
                                 std::size_t{1} << 20U, std::size_t{1} << 40U);
}

/// Where a worker process leaves what it found.
struct Mailbox {
  static constexpr std::size_t capacity = 1U << 16U;
  std::atomic<bool> claimed;
  std::atomic<bool> full;
  std::size_t length;
  std::array<Transition, capacity> path;
};

/// Takes turns between the searches, and starts them over whenever an assumption is refuted.
class Explorer {
public:
  Explorer(Stepper& stepper, const Settings& settings, Budget& budget, support::Sharing sharing,
           const Interlude& interlude)
      : stepper_(stepper), settings_(settings), budget_(budget), interlude_(interlude),
        finished_(table_bytes(settings), sharing), sets_(table_bytes(settings), sharing),
        space_(stepper, table_bytes(settings) / 4, settings.audits_memo),
        full_(space_, finished_, sets_), mail_(sizeof(Mailbox), sharing),
        shallow_(stepper, table_bytes(settings), Cost::preemptions,
                 settings.bound ? ShallowSearch::Effort::thorough : ShallowSearch::Effort::quick,
                 [](const Halt& /*halt*/) { return true; }) {}

  Exploration run() {
    space_.set_splitting(settings_.audits_memo || settings_.states_before_memo == 0);
    try {
      while (attempt() == End::learned) {
      }
    } catch (const std::bad_alloc&) {
      result_.limit = Limit::of_memory();
    } catch (const std::system_error&) {
      result_.limit = lost_process();
    } catch (const Overtaken&) {
      result_.limit = {"another search"};
    }
    stepper_.before_each_step({});
    workers_.stop();
    result_.states = std::max(states(), states_in_trial_);
    if (leak_ && !result_.fault) report_leak();
    if (!settings_.bound) result_.transitions = space_.transitions() - transitions_before_;
    return result_;
  }

private:
  /// `done`: the result stands. `finished`: one search has nothing left to visit.
  enum class End : std::uint8_t { done, learned, finished, out_of_steps };

  [[nodiscard]] std::uint64_t states() const {
    return settings_.bound ? shallow_.states() : finished_.size() + full_.open_states();
  }
  [[nodiscard]] bool has_learned() const { return stepper_.assumptions_version() != version_; }

  /// Searches under the present assumptions, until it has an answer or they change.
  End attempt() {
    workers_.stop();
    Mailbox& mailbox = *mail_.as<Mailbox>();
    mailbox.claimed = mailbox.full = false;
    finished_.clear();
    sets_.clear();
    version_ = stepper_.assumptions_version();
    transitions_before_ = space_.transitions();

    if (settings_.bound) return search_within_bound();

    shallow_bound_ = 0;
    shallow_credit_ = shallow_price_ = 0;
    for (std::uint64_t done = 0;;) {
      if (!space_.splits() && memo_trial_.is_due()) {
        if (const End end = try_a_memo(); end != End::out_of_steps) return end;
      }
      if (done >= settings_.steps_before_workers && workers_.empty()) start_workers();
      // A new round loses the states that are still open, which are many in a large cycle.
      const bool loses_much = full_.open_states() > done / 256;
      std::uint64_t round = first_round + (loses_much ? done : done / 4);
      if (done < settings_.steps_before_workers)
        round = std::min(round, settings_.steps_before_workers);
      done += round;
      full_.restart();
      End end = advance(full_, round);
      if (end == End::finished) return conclude_verified();
      if (end == End::out_of_steps) end = look_for_shallow_bugs(round / shallow_share);
      if (end == End::out_of_steps) end = advance(walks_, round / walk_share);
      if (end != End::out_of_steps) return end;
    }
  }

  /// The trial has tables of its own, so the search goes on where it was if the memo fails.
  End try_a_memo() {
    StateTable finished(table_bytes(settings_) / 4, support::Sharing::this_process);
    OutcomeSets sets(table_bytes(settings_) / 4, support::Sharing::this_process);
    FullSearch trial(space_, finished, sets);
    space_.set_splitting(true);
    stepper_.avoid_fresh_starts();
    memo_trial_.begin();
    trial.restart();
    End end = End::out_of_steps;
    while (end == End::out_of_steps && memo_trial_.verdict() == MemoTrial::Verdict::undecided)
      end = advance(trial, steps_between_looks);
    memo_trial_.end();
    if (end == End::done) states_in_trial_ = finished.size() + trial.open_states();
    if (end == End::finished ||
        (end == End::out_of_steps && memo_trial_.verdict() == MemoTrial::Verdict::pays))
      return End::learned;
    space_.set_splitting(false);
    if (end == End::out_of_steps) memo_trial_.postpone();
    return end;
  }

  End search_within_bound() {
    for (int bound = 0; bound <= settings_.bound; ++bound) {
      shallow_.restart(bound);
      if (const End end = advance(shallow_, ~std::uint64_t{0}); end != End::finished) return end;
      if (!shallow_.was_confined()) break;
    }
    result_.coverage = Coverage::as_asked;
    result_.notes.emplace_back("with a bound, outcomes are not listed");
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
      const Pause pause = run_with_interludes(search, stretch);
      if (has_learned()) return End::learned;
      if (pause == Pause::found) return conclude(search.finding());
      if (pause == Pause::finished) return End::finished;
      steps -= stretch;
      result_.transitions += stretch;
      if (mail_.as<Mailbox>()->full) return conclude(read_mail());
      if (++looks_ % 256 == 0 && workers_.has_lost_one()) return stop(lost_process());
      if (budget_.spent(states())) return stop(budget_.limit());
    }
    return End::out_of_steps;
  }

  /// A step may take very long, so an interlude cannot wait for the end of a stretch.
  template <class Search> Pause run_with_interludes(Search& search, std::uint64_t steps) {
    if (!interlude_) return search.run(steps);
    stepper_.before_each_step([this] {
      if (interlude_()) throw Overtaken();
    });
    const Pause pause = search.run(steps);
    stepper_.before_each_step({});
    if (pause == Pause::out_of_steps && interlude_()) throw Overtaken(); // it may have run no step
    return pause;
  }

  End stop(Limit limit) {
    result_.limit = std::move(limit);
    return End::done;
  }

  void start_workers() {
    workers_.start(settings_.jobs - 1, [this](int worker) {
      FullSearch search(space_, finished_, sets_, static_cast<unsigned>(worker));
      search.restart();
      Pause pause = Pause::out_of_steps;
      while (pause == Pause::out_of_steps && !has_learned())
        pause = search.run(steps_between_looks);
      if (pause != Pause::found) return;
      const Path path = search.finding().path;
      Mailbox& mailbox = *mail_.as<Mailbox>();
      // What does not fit, the first process finds for itself: a faulty state never enters the
      // table.
      if (path.size() > Mailbox::capacity || mailbox.claimed.exchange(true)) return;
      std::ranges::copy(path, mailbox.path.begin());
      mailbox.length = path.size();
      mailbox.full = true;
    });
  }

  Finding read_mail() {
    const Mailbox& mailbox = *mail_.as<Mailbox>();
    Path path(mailbox.path.begin(), mailbox.path.begin() + mailbox.length);
    stepper_.reset();
    for (Transition transition : path) {
      if (has_learned() || !stepper_.step(transition)) break;
    }
    if (!stepper_.halted()) stepper_.runnable();
    return {std::move(path), stepper_.halted() ? stepper_.halt() : Halt{.fault = livelock()}};
  }

  End conclude_verified() {
    // They have only finished states left to visit, but one may be about to announce a refuted
    // assumption.
    if (!workers_.wait()) return stop(lost_process());
    if (has_learned()) return End::learned;
    result_.coverage = Coverage::every_schedule;
    result_.outcomes = sets_.members(full_.outcomes());
    const auto count = static_cast<double>(states());
    if (const double chance = count * count / 0x1p65; chance > chance_worth_a_note)
      result_.notes.push_back(
          fmt::format("the chance that two states shared a fingerprint is about {:.0e}", chance));
    return End::done;
  }

  End conclude(Finding finding) {
    workers_.stop();
    const bool is_livelock = finding.halt.fault && finding.halt.fault->kind == FaultKind::livelock;
    // A livelock or a limit may come of what states leave out about time.
    Thresholds& thresholds = stepper_.timeline().thresholds();
    if (is_livelock || !finding.halt.fault) thresholds.stop_overlooking();
    if (is_livelock) stepper_.doubt_livelocks();
    if (!has_learned()) doubt_summaries_on(stepper_, finding.path);
    if (has_learned()) return End::learned;
    if (!finding.halt.fault) return stop(finding.halt.limit);
    const bool is_last = finding.halt.fault->kind == FaultKind::leak && settings_.leaks_pile_up;
    if (!is_livelock && !is_last)
      shorten(stepper_, finding, table_bytes(settings_),
              [this] { return has_learned() || budget_.spent(states()); });
    if (!is_livelock && !has_learned()) doubt_summaries_on(stepper_, finding.path);
    // A path means something only under the assumptions that it was found with.
    if (has_learned()) return End::learned;
    Schedule schedule = schedule_of(stepper_, finding);
    if (is_livelock && !has_learned() && thresholds.shortens_sleeps() &&
        !ends_in_livelock(stepper_, schedule))
      thresholds.keep_durations();
    if (has_learned()) return End::learned;
    if (finding.halt.fault->kind == FaultKind::leak && !leak_ && finding.halt.address != 0 &&
        !is_last) {
      leak_ = {std::move(schedule), *finding.halt.fault};
      stepper_.pass_over_leaks();
      return End::learned;
    }
    report(std::move(schedule), *finding.halt.fault);
    return End::done;
  }

  void report(Schedule schedule, const Fault& fault) {
    const Replayed replayed = follow(stepper_, schedule);
    if (replayed.halt && !replayed.halt->fault) {
      result_.coverage = Exploration().coverage;
      result_.limit = replayed.halt->limit;
      return;
    }
    if (!replayed.timing.empty()) result_.notes.push_back(replayed.timing);
    const bool came_back =
        fault.kind == FaultKind::livelock || (replayed.halt && replayed.halt->fault);
    if (!replayed.misfit.empty() || !came_back)
      throw std::logic_error("a fault did not come back when its schedule was replayed: " +
                             fault.message);
    result_.fault =
        replayed.halt ? replayed.halt->fault : livelock_at_the_end_of(stepper_, schedule);
    schedule.resize(replayed.moves_made);
    result_.schedule = std::move(schedule);
  }

  void report_leak() {
    result_.notes.clear();
    if (const std::optional<Limit> limit = std::exchange(result_.limit, std::nullopt))
      result_.notes.push_back("the search for a worse fault was stopped by " + limit->phrase);
    result_.outcomes.clear();
    report(std::move(leak_->first), leak_->second);
  }

  Stepper& stepper_;
  const Settings& settings_;
  Budget& budget_;
  const Interlude& interlude_;
  StateTable finished_;
  OutcomeSets sets_;
  StateSpace space_;
  FullSearch full_;
  MemoTrial memo_trial_{space_, settings_.states_before_memo};
  support::Region mail_;
  ShallowSearch shallow_;
  RandomWalks walks_{stepper_, settings_.seed};
  WorkerProcesses workers_;
  std::uint64_t version_ = 0;
  std::uint64_t transitions_before_ = 0; // by attempts that were given up
  std::uint64_t states_in_trial_ = 0;    // if that has ended the search
  std::uint64_t looks_ = 0;
  int shallow_bound_ = 0;
  std::uint64_t shallow_credit_ = 0;
  std::uint64_t shallow_price_ = 0;
  std::optional<std::pair<Schedule, Fault>> leak_; // which stands if nothing worse is found
  Exploration result_;
};

} // namespace

Exploration explore(Stepper& stepper, const Settings& settings, Budget& budget,
                    support::Sharing sharing, const Interlude& interlude) {
  return Explorer(stepper, settings, budget, sharing, interlude).run();
}

} // namespace ctlpool::engine::cached
