#include "run/batch.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <memory>

#include "run/json.hpp"
#include "run/search_process.hpp"
#include "support/digest.hpp"
#include "support/numbers.hpp"
#include "support/stop_requests.hpp"

namespace ctlpool::run {
namespace {

using support::StopRequests;

constexpr int milliseconds_between_looks = 100;

/// A fork takes longer the more jobs there are, and longer than a small search. The other engines,
/// and a search that fails or grows, may leave something behind in their process.
bool leaves_its_process_clean(const Job& job, const Result& result) {
  constexpr double most_seconds = 0.1;
  return job.engine == EngineKind::cached && result.seconds < most_seconds &&
         (result.verdict == Verdict::verified || result.verdict == Verdict::bounded);
}

/// A line on a terminal that rewrites itself.
class StatusLine {
public:
  void show(const std::string& text) {
    constexpr std::size_t width = 79; // a line that wraps cannot be erased
    if (!on_terminal_ || (text.empty() && !std::exchange(shown_, false))) return;
    shown_ = !text.empty();
    std::fputs(("\r\x1B[K" + printable(text.substr(0, width))).c_str(), stderr);
  }

private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
};

std::string identity_of(std::span<const Job> jobs, const engine::Settings& settings) {
  support::Digest digest;
  digest.add(fmt::format("{} {}", settings.bound.value_or(-1), settings.runs.value_or(0)));
  if (settings.memory.model != engine::MemoryRules::Model::rc11 || settings.memory.history)
    digest.add(fmt::format("{} {}", static_cast<int>(settings.memory.model),
                           settings.memory.history.value_or(0)));
  for (const Job& job : jobs)
    digest.add(fmt::format("{} {} {} {}", job.name, job.variant, name_of(job.engine), job.content));
  return digest.hex();
}

class Batch {
public:
  Batch(std::span<const Job> jobs, const BatchSettings& settings)
      : jobs_(jobs), settings_(settings), next_to_start_(settings.shard.index - 1),
        next_to_deliver_(next_to_start_) {
    Shard& shard = settings_.shard;
    engine::Settings& search = settings_.search;
    shard.total = jobs.size();
    shard.run = identity_of(jobs, search);
    const std::size_t own = (jobs.size() + shard.count - shard.index) / shard.count;
    at_once_ = std::clamp<std::size_t>(own, 1, search.jobs);
    if (own > 1) search.jobs = 1;
    if (!search.memory_limit_bytes)
      search.memory_limit_bytes = support::safe_memory_limit(at_once_);
  }

  void run(const std::function<void(Record)>& deliver) {
    while (next_to_deliver_ < jobs_.size()) {
      start_searches();
      wait();
      pass_on_stop_requests();
      collect();
      while (auto next = finished_.extract(next_to_deliver_)) {
        status_.show("");
        deliver(std::move(next.mapped()));
        next_to_deliver_ += settings_.shard.count;
      }
      show_progress();
    }
  }

private:
  std::span<const Job> jobs_;
  BatchSettings settings_;
  std::size_t at_once_;
  std::size_t next_to_start_;
  std::size_t next_to_deliver_;
  std::map<std::size_t, std::unique_ptr<SearchProcess>> running_; // by index in jobs_
  std::vector<std::unique_ptr<SearchProcess>> idle_;
  std::map<std::size_t, Record> finished_;
  StopRequests stop_requests_;
  int requests_passed_on_ = 0;
  StatusLine status_;

  void start_searches() {
    for (; next_to_start_ < jobs_.size() && running_.size() < at_once_;
         next_to_start_ += settings_.shard.count) {
      if (StopRequests::count() > 0) {
        finish(
            next_to_start_,
            {.scenario = {}, .variant = {}, .limit = StopRequests::cause() + " before it began"});
        finished_.at(next_to_start_).stop_request = StopRequests::cause();
      } else {
        (running_[next_to_start_] = take_a_process())->start(next_to_start_);
      }
    }
  }

  std::unique_ptr<SearchProcess> take_a_process() {
    if (idle_.empty())
      return std::make_unique<SearchProcess>(std::bind_front(&Batch::search, this),
                                             settings_.search, settings_.grace_seconds);
    std::unique_ptr<SearchProcess> process = std::move(idle_.back());
    idle_.pop_back();
    return process;
  }

  /// Only the batch knows how the memory limit came about.
  [[nodiscard]] Result search(std::size_t index, const engine::Settings& settings) const {
    Result result = jobs_[index].search(settings);
    if (result.limit_kind == engine::Limit::Kind::memory)
      result.notes.push_back(fmt::format("the memory limit was {} MiB{}; see --memory-limit",
                                         settings.memory_limit_bytes.value_or(0) >> 20U,
                                         at_once_ > 1 ? " for each search at a time" : ""));
    return result;
  }

  void wait() const {
    std::vector<pollfd> requests;
    for (const auto& [job, search] : running_)
      requests.push_back({search->descriptor(), POLLIN, 0});
    if (!requests.empty()) poll(requests.data(), requests.size(), milliseconds_between_looks);
  }

  void pass_on_stop_requests() {
    if (requests_passed_on_ == StopRequests::count()) return;
    requests_passed_on_ = StopRequests::count();
    for (auto& [job, search] : running_) search->cancel(StopRequests::cause());
  }

  void collect() {
    for (auto entry = running_.begin(); entry != running_.end();) {
      auto& [job, process] = *entry;
      std::optional<Result> result = process->poll();
      if (!result) {
        ++entry;
        continue;
      }
      if (process->is_alive() && leaves_its_process_clean(jobs_[job], *result))
        idle_.push_back(std::move(process));
      finish(job, std::move(*result));
      entry = running_.erase(entry);
    }
  }

  void finish(std::size_t index, Result result) {
    const Job& job = jobs_[index];
    result.scenario = job.name;
    result.variant = job.variant;
    result.engine = job.engine;
    Record record = judge(std::move(result), job.expect);
    record.file = job.file;
    if (record.result.violation) record.content = job.content;
    record.shard = settings_.shard;
    record.shard.position = index + 1;
    finished_.emplace(index, std::move(record));
  }

  void show_progress() {
    constexpr double seconds_before_progress = 0.5;
    if (running_.empty()) return;
    if (settings_.status) return status_.show(settings_.status());
    const auto& [job, search] = *running_.begin();
    const engine::Progress progress = search->progress();
    if (progress.seconds < seconds_before_progress) return;
    status_.show(fmt::format("searching  {:>13} {:7.0f} s  {} ({} MiB)",
                             support::grouped(progress.states), progress.seconds, jobs_[job].name,
                             progress.memory_bytes >> 20U));
  }
};

} // namespace

void run_batch(std::span<const Job> jobs, const BatchSettings& settings,
               const std::function<void(Record)>& deliver) {
  Batch(jobs, settings).run(deliver);
}

} // namespace ctlpool::run
