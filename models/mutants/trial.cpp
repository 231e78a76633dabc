#include "mutants/trial.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <list>

#include "mutants/switch.hpp"
#include "run/record.hpp"
#include "run/search_process.hpp"
#include "support/resources.hpp"

namespace ctlpool::mutants {
namespace {

// Each search sets these in its own process.
constexpr std::size_t no_mutant = SIZE_MAX;
std::size_t switched_on = no_mutant;
bool* switches_passed = nullptr;

/// A mutant's search has this long, and so many times as long as the reference's.
constexpr double least_seconds = 2;
constexpr double most_slowdown = 20;
constexpr int most_unfinished_searches = 3;

/// Searches that run side by side.
class Searches {
public:
  using Then = std::function<void(const run::Record&)>;

  explicit Searches(int at_once) : at_once_(at_once) {}

  /// `prepare` runs in the search's process, and `then` in this one, where it may add another.
  /// The last to be added starts first.
  void add(const run::Job& job, std::optional<double> seconds, std::function<void()> prepare,
           Then then) {
    waiting_.push_back({&job, seconds, std::move(prepare), std::move(then)});
  }

  void finish_all() {
    constexpr int milliseconds_between_looks = 100;
    while (!waiting_.empty() || !running_.empty()) {
      while (!waiting_.empty() && running_.size() < at_once_) start_next();
      std::vector<pollfd> requests;
      for (const Running& one : running_) requests.push_back({one.process.descriptor(), POLLIN, 0});
      poll(requests.data(), requests.size(), milliseconds_between_looks);
      running_.remove_if([](Running& one) {
        std::optional<run::Result> result = one.process.poll();
        if (result) one.request.then(run::judge(std::move(*result), one.request.job->expect));
        return result.has_value();
      });
    }
  }

private:
  struct Request {
    const run::Job* job;
    std::optional<double> seconds;
    std::function<void()> prepare;
    Then then;
  };

  struct Running {
    Running(Request asked, const engine::Settings& settings)
        : request(std::move(asked)),
          process(
              [this](std::size_t /*which*/, const engine::Settings& own) {
                request.prepare();
                return request.job->search(own);
              },
              settings, /*grace_seconds=*/1) {
      process.start(0);
    }
    Request request;
    run::SearchProcess process;
  };

  void start_next() {
    const engine::Settings settings{.time_limit_seconds = waiting_.back().seconds,
                                    .memory_limit_bytes = memory_limit_};
    running_.emplace_back(std::move(waiting_.back()), settings);
    waiting_.pop_back();
  }

  std::size_t at_once_;
  std::size_t memory_limit_ = support::safe_memory_limit(at_once_);
  std::vector<Request> waiting_;
  std::list<Running> running_;
};

/// What a scenario does with every switch off. A mutant whose switch it never passes cannot change
/// that, since each run is the reference's up to the first such switch.
struct Baseline {
  const run::Job* job;
  std::vector<bool> reaches;
  std::uint64_t transitions;
  double seconds;
};

std::vector<Baseline> baselines_of(const SwitchedSuite& suite, std::size_t mutants,
                                   Searches& searches) {
  const std::size_t bytes = suite.jobs.size() * mutants + 1;
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<void> unmap(memory, [bytes](void* start) { munmap(start, bytes); });

  std::vector<Baseline> baselines;
  bool* passed = static_cast<bool*>(memory);
  for (const run::Job& job : suite.jobs) {
    const auto keep = [&, passed](const run::Record& record) {
      if (record.status != run::Status::passed)
        throw std::runtime_error(
            fmt::format("{} does not pass even without a mutant: {}", job.file, record.reason));
      baselines.push_back({&job, std::vector<bool>(passed, passed + mutants),
                           record.result.transitions, record.result.seconds});
    };
    searches.add(job, std::nullopt, [passed] { switches_passed = passed; }, keep);
    passed += mutants;
  }
  searches.finish_all();
  std::ranges::sort(baselines, {},
                    [](const Baseline& one) { return std::pair(one.transitions, one.job); });
  return baselines;
}

Fate fate_after(const run::Record& record) {
  if (record.status == run::Status::passed) return Fate::survived;
  if (record.status == run::Status::failed) return Fate::caught;
  // `check` has no time limit, and may have more memory, so it might yet pass.
  const std::string& limit = record.result.limit;
  const bool is_ours = limit.starts_with(engine::Limit::of_time().phrase) ||
                       limit.find("memory") != std::string::npos;
  return is_ours ? Fate::unfinished : Fate::stopped;
}

/// One mutant's way through the scenarios that reach it.
class Trial {
public:
  Trial(std::size_t mutant, const std::vector<Baseline>& baselines, const std::string& suspect,
        Searches& searches, std::function<void(Finding)> deliver)
      : mutant_(mutant), searches_(searches), deliver_(std::move(deliver)) {
    for (const Baseline& baseline : baselines) {
      if (baseline.reaches[mutant])
        left_.insert(baseline.job->name == suspect ? left_.begin() : left_.end(), &baseline);
    }
    if (left_.empty()) finding_.fate = Fate::unreached;
  }

  void go_on() {
    if (left_.empty() || finding_.fate == Fate::caught || unfinished_ == most_unfinished_searches)
      return deliver_(finding_);
    searches_.add(
        *left_.front()->job, least_seconds + most_slowdown * left_.front()->seconds,
        [this] { switched_on = mutant_; }, [this](const run::Record& record) { note(record); });
  }

private:
  void note(const run::Record& record) {
    if (record.status == run::Status::incomplete) ++unfinished_;
    if (const Fate fate = fate_after(record); fate < finding_.fate)
      finding_ = {fate, left_.front()->job->name, record.reason};
    left_.pop_front();
    go_on();
  }

  std::size_t mutant_;
  Searches& searches_;
  std::function<void(Finding)> deliver_;
  std::deque<const Baseline*> left_;
  Finding finding_;
  int unfinished_ = 0;
};

} // namespace

void try_mutants(const SwitchedSuite& suite, std::span<const std::string> suspects, int jobs,
                 const std::function<void(std::size_t mutant, Finding)>& deliver) {
  Searches searches(jobs);
  const std::vector<Baseline> baselines = baselines_of(suite, suspects.size(), searches);
  std::list<Trial> trials;
  for (std::size_t mutant = suspects.size(); mutant-- > 0;) {
    if (suite.ill_formed.contains(mutant)) deliver(mutant, {Fate::ill_formed});
    else if (suite.absent.contains(mutant)) deliver(mutant, {Fate::absent});
    else
      trials
          .emplace_back(mutant, baselines, suspects[mutant], searches,
                        std::bind_front(std::cref(deliver), mutant))
          .go_on();
  }
  searches.finish_all();
}

} // namespace ctlpool::mutants

extern "C" bool ctlpool_mutant_is_on(unsigned long mutant, const char* /*mark*/) noexcept {
  if (ctlpool::mutants::switches_passed != nullptr)
    ctlpool::mutants::switches_passed[mutant] = true;
  return mutant == ctlpool::mutants::switched_on;
}
