#include "properties/conformance/races.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <unordered_set>
#include <utility>

#include "properties/conformance/results.hpp"

namespace ctlpool::conformance {
namespace {

constexpr std::size_t most_moves = 5000;
constexpr std::size_t most_lines_told = 200;

// No client has these names, because a client's name is a word.
constexpr std::string_view clock_name = "(clock)";
constexpr std::string_view closer_name = "(shutdown)";

Scripts spell(const std::vector<scenario::Script>& scripts, const scenario::Scenario& scenario) {
  Scripts spelled;
  for (const scenario::Script& script : scripts) {
    Names& steps = spelled[script.name];
    for (const scenario::Step& step : script.steps) steps.push_back(spell_for_port(step, scenario));
  }
  return spelled;
}

NewPool pool_for(const scenario::Scenario& scenario, Names no_thread, bool pause) {
  const scenario::PoolSettings& pool = scenario.pool;
  return {.core = pool.core,
          .max = pool.max,
          .queue = pool.queue,
          .capacity = pool.capacity.value_or(0),
          .policy = pool.policy,
          .keep_alive = 1,
          .core_timeout = pool.core_timeout,
          .tasks = spell(scenario.tasks, scenario),
          .no_thread = std::move(no_thread),
          .pause = pause};
}

/// Each set of early factory calls that the scenario allows to fail, the empty one first.
std::vector<Names> thread_faults(const scenario::Scenario& scenario) {
  constexpr int calls = 4;
  std::vector<Names> sets(1);
  for (int call = 1; call <= calls; ++call) {
    for (Names set : std::vector(sets)) {
      set.push_back("factory " + std::to_string(call));
      if (std::ssize(set) <= scenario.faults.thread_start) sets.push_back(std::move(set));
    }
  }
  return sets;
}

/// Whether a pause is the one before a step, and not one inside the pool.
bool is_step(std::string_view point) {
  return point != "remove" &&
         std::ranges::count(scenario::basic_action_names, point.substr(0, point.find(' '))) > 0;
}

Request request_for(const std::string& move) {
  if (move == clock_name) return Step{"advance 1"};
  if (move == closer_name) return Step{"shutdown"};
  return Resume{move};
}

/// One run of a scenario. A move resumes a thread, lets a keep-alive time pass or closes the pool.
class Trial {
public:
  /// Picks one of the moves that are possible. The first is the one that disturbs least.
  using Scheduler = std::function<std::size_t(const Trial&, const Names& possible)>;

  Trial(Port& port, const Race& race, NewPool pool)
      : port_(port), race_(race), pool_(std::move(pool)), judge_(race, pool_) {}

  /// Makes the `forced` moves without waiting for each answer, and then the scheduler's.
  void run(const Scripts& clients, const Names& forced, const Scheduler& scheduler,
           Finding& finding) {
    std::optional<Objection> objection;
    try {
      port_.send(pool_);
      port_.send(Start{clients});
      for (const std::string& move : forced) port_.send(request_for(move));
      port_.receive();
      objection = play(forced, scheduler);
    } catch (const PortFailure& failure) {
      objection = Objection{"port-failure", failure.what()};
    }
    port_.skip_answers();
    const bool excused = objection && race_.jdk_fails && objection->explained_by.any();
    finding.count(excused ? objection->explained_by : Departures());
    if (!objection || excused) return;
    finding.refutation = {objection->kind,
                          fmt::format("in {}, {}{}", race_.scenario.name, objection->message,
                                      explain(objection->explained_by)),
                          tell(), port_.transcript()};
  }

  [[nodiscard]] const Names& moves() const { return moves_; }

  /// Equal for two runs in which each thread has come the same way to the same pool.
  [[nodiscard]] std::size_t fingerprint() const {
    const Rest& rest = answers_.back();
    std::size_t sum = history_;
    for (const auto& [thread, path] : paths_) sum += std::hash<std::string>()(thread + path);
    return sum + std::hash<std::string>()(fmt::format("{} {} {} {}", rest.state, rest.workers,
                                                      fmt::join(rest.queue, " "),
                                                      fmt::join(pool_.no_thread, " ")));
  }

private:
  std::optional<Objection> play(const Names& forced, const Scheduler& scheduler) {
    for (;;) {
      if (std::optional<Objection> objection = absorb(port_.receive())) return objection;
      if (moves_.size() < forced.size()) {
        moves_.push_back(forced[moves_.size()]);
        continue;
      }
      if (moves_.size() > most_moves)
        return Objection{"no-livelock", fmt::format("{} moves came to no end", most_moves)};
      if (answers_.back().paused.empty()) {
        const bool closed = std::ranges::count(moves_, closer_name) > 0;
        if (closed || !answers_.back().is_running()) return judge_.at_end();
        if (std::optional<Objection> objection = judge_.at_rest()) return objection;
      }
      const Names possible = possible_moves();
      moves_.push_back(possible.at(scheduler(*this, possible)));
      port_.send(request_for(moves_.back()));
    }
  }

  std::optional<Objection> absorb(Rest rest) {
    const std::string mover = moves_.empty() ? "" : moves_.back();
    if (const std::string from = pause_of(mover, answers_.size() - 1); !from.empty()) {
      paths_[mover] += ";";
      if (from == "poll") polling_.insert(mover);
    }
    for (const auto& [thread, point] : rest.paused) {
      polling_.erase(thread);
      if (std::string& path = paths_[thread]; !path.ends_with(point)) path += point;
    }
    for (const std::string& event : rest.events) history_ += std::hash<std::string>()(event);
    return judge_.note(answers_.emplace_back(std::move(rest)));
  }

  /// The last thread to move if it can, and then the others in turn.
  [[nodiscard]] Names possible_moves() const {
    const auto& paused = answers_.back().paused;
    const auto thread = std::ranges::find_if(moves_.rbegin(), moves_.rend(),
                                             [](const auto& move) { return move != clock_name; });
    Names possible;
    for (const auto& entry : paused) possible.push_back(entry.first);
    if (thread != moves_.rend())
      std::ranges::rotate(possible, std::ranges::lower_bound(possible, *thread));
    // Without pauses we cannot see who waits with a time-out, so the clock gets one turn.
    const bool may_expire = pool_.pause ? !polling_.empty() : moves_.empty();
    if (race_.scenario.pool.keep_alive && may_expire) possible.emplace_back(clock_name);
    if (paused.empty()) possible.emplace_back(closer_name);
    return possible;
  }

  /// Empty if the thread is not paused in that answer, or there is no such answer.
  [[nodiscard]] std::string pause_of(const std::string& thread, std::size_t answer) const {
    const bool is_paused = answer < answers_.size() && answers_[answer].paused.contains(thread);
    return is_paused ? answers_[answer].paused.at(thread) : "";
  }

  /// One line for each stretch in which one thread moves, and one for its events.
  [[nodiscard]] Names tell() const {
    Names story;
    if (!pool_.no_thread.empty())
      story.push_back(fmt::format("no thread at: {}", fmt::join(pool_.no_thread, ", ")));
    Names steps;
    Names events;
    for (std::size_t index = 0; index < answers_.size(); ++index) {
      const Rest& rest = answers_[index];
      const std::string mover = index == 0 ? "(start)" : moves_[index - 1];
      if (const std::string from = pause_of(mover, index - 1); is_step(from)) steps.push_back(from);
      events.insert(events.end(), rest.events.begin(), rest.events.end());
      if (index + 1 < answers_.size() && moves_[index] == mover) continue;
      if (const std::string to = pause_of(mover, index); !to.empty())
        steps.push_back("pauses at '" + to + "'");
      story.push_back(fmt::format("{:<10} {:<40} {}/{} [{}]", mover,
                                  fmt::to_string(fmt::join(std::exchange(steps, {}), ", ")),
                                  rest.state, rest.workers, fmt::join(rest.queue, " ")));
      if (!events.empty())
        story.push_back(fmt::format("{:<12} {}", "", fmt::join(std::exchange(events, {}), "; ")));
    }
    if (story.size() > most_lines_told) {
      story.resize(most_lines_told);
      story.emplace_back("and so on");
    }
    return story;
  }

  Port& port_;
  const Race& race_;
  const NewPool pool_;
  Judge judge_;
  Names moves_;
  std::vector<Rest> answers_;                // to "start", and then to each move
  std::map<std::string, std::string> paths_; // each thread's pauses so far
  std::set<std::string> polling_;            // the workers inside a timed take
  std::size_t history_ = 0;                  // of the events, in any order
};

/// Delays some steps by a few microseconds, so that no two runs line up alike.
void jitter(Scripts& clients, std::mt19937_64& chance) {
  constexpr auto longest = std::to_array<std::uint64_t>({1, 10, 100, 400});
  for (auto& [name, steps] : clients) {
    for (std::string& step : std::exchange(steps, {})) {
      const std::uint64_t limit = longest.at(chance() % longest.size());
      if (const std::uint64_t delay = chance() % limit; delay > 0)
        steps.push_back("spin " + std::to_string(delay));
      steps.push_back(std::move(step));
    }
  }
}

/// How a schedule begins. From there on no thread is preempted.
struct Opening {
  Names no_thread;
  Names moves{};
};

Finding explore(Port& port, const Race& race, int schedules, std::mt19937_64& chance) {
  Finding finding;
  const Scripts clients = spell(race.scenario.clients, race.scenario);
  std::unordered_set<std::size_t> seen;
  std::vector<Opening> openings;
  for (Names& faults : thread_faults(race.scenario)) openings.push_back({std::move(faults)});
  while (!openings.empty()) {
    std::ranges::shuffle(openings, chance);
    for (const Opening& opening : std::exchange(openings, {})) {
      if (schedules-- == 0 || finding.refutation) return finding;
      const auto branch = [&](const Trial& trial, const Names& possible) -> std::size_t {
        if (possible.size() == 1 || !seen.insert(trial.fingerprint()).second) return 0;
        for (std::size_t other = 1; other < possible.size(); ++other)
          openings.emplace_back(opening.no_thread, trial.moves()).moves.push_back(possible[other]);
        return 0;
      };
      Trial(port, race, pool_for(race.scenario, opening.no_thread, /*pause=*/true))
          .run(clients, opening.moves, branch, finding);
    }
  }
  return finding;
}

Finding sample(Port& port, const Race& race, int runs, std::mt19937_64& chance) {
  const auto first = [](const Trial&, const Names&) -> std::size_t { return 0; };
  const std::vector<Names> faults = thread_faults(race.scenario);
  Finding finding;
  for (int run = 0; run < runs && !finding.refutation; ++run) {
    Scripts clients = spell(race.scenario.clients, race.scenario);
    if (race.scenario.pool.keep_alive) clients[std::string(clock_name)] = Names(3, "advance 1");
    jitter(clients, chance);
    Trial(port, race, pool_for(race.scenario, faults[chance() % faults.size()], /*pause=*/false))
        .run(clients, {}, first, finding);
  }
  return finding;
}

} // namespace

Finding run_freely(Ports& ports, std::span<const Race> races, int runs) {
  return ports.run(races.size(), [&](Port& port, std::size_t index, std::mt19937_64& chance) {
    return sample(port, races[index], runs, chance);
  });
}

Finding force_schedules(Ports& ports, std::span<const Race> races, int schedules) {
  return ports.run(races.size(), [&](Port& port, std::size_t index, std::mt19937_64& chance) {
    return explore(port, races[index], schedules, chance);
  });
}

} // namespace ctlpool::conformance
