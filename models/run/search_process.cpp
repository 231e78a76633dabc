#include "run/search_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "run/json.hpp"

namespace ctlpool::run {

/// Memory that both processes see, so that progress outlives a search that is killed.
struct SearchProcess::Shared {
  std::atomic<bool> cancelled;
  std::atomic<std::uint64_t> states;
  std::atomic<std::size_t> memory_bytes;
};

void SearchProcess::Unmap::operator()(Shared* shared) const { munmap(shared, sizeof(Shared)); }

namespace {

constexpr int exit_out_of_memory = 12;

Result stopped_by(std::string limit) {
  return {.scenario = {}, .variant = {}, .limit = std::move(limit)};
}

Result attempt(const SearchProcess::Searches& searches, std::size_t which,
               const engine::Settings& settings) try {
  return searches(which, settings);
} catch (const std::bad_alloc&) {
  _exit(exit_out_of_memory);
} catch (const std::exception& error) {
  return stopped_by(fmt::format("an error in the search: {}", error.what()));
}

[[noreturn]] void run_child(const SearchProcess::Searches& searches,
                            const engine::Settings& settings, const support::Descriptor& requests,
                            int results) noexcept {
  // Ctrl-C reaches the whole process group. The parent passes it on as a request.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  dup2(STDERR_FILENO, STDOUT_FILENO); // what the code under test prints must stay out of reports
  for (std::string which; requests.read_more(which); which.clear()) {
    const Result result = attempt(searches, std::stoul(which), settings);
    support::write_all(results, to_json({result}) + '\n', "a result");
  }
  _exit(0);
}

bool is_readable(int descriptor) {
  pollfd request{descriptor, POLLIN, 0};
  return ::poll(&request, 1, 0) > 0;
}

} // namespace

SearchProcess::SearchProcess(const Searches& searches, engine::Settings settings,
                             double grace_seconds)
    : time_limit_seconds_(settings.time_limit_seconds), grace_seconds_(grace_seconds) {
  void* const memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  shared_.reset(new (memory) Shared());
  settings.cancelled = &shared_->cancelled;
  settings.on_progress = [shared = shared_.get()](const engine::Progress& progress) {
    shared->states = progress.states;
    shared->memory_bytes = progress.memory_bytes;
  };
  support::Pipe pipe;
  child_ = support::fork_tied();
  if (child_ == 0) run_child(searches, settings, requests_.reader, pipe.writer.get());
  results_ = std::move(pipe.reader);
}

SearchProcess::~SearchProcess() {
  if (child_ != 0) support::kill_and_reap(child_);
}

void SearchProcess::start(std::size_t which) {
  stopwatch_ = {};
  received_.clear();
  shared_->states = shared_->memory_bytes = 0;
  if (time_limit_seconds_) kill_at_seconds_ = *time_limit_seconds_ + grace_seconds_;
  support::write_all(requests_.writer.get(), std::to_string(which), "a request");
}

std::optional<Result> SearchProcess::poll() {
  if (kill_at_seconds_ && stopwatch_.seconds() >= *kill_at_seconds_)
    killed_ = kill(child_, SIGKILL) == 0;
  // Its own children may keep the pipe open, so the end of the input is not the only sign.
  int status = 0;
  const bool has_ended = waitpid(child_, &status, WNOHANG) == child_;
  bool is_open = true;
  while (is_open && is_readable(results_.get())) is_open = results_.read_more(received_);
  if (is_open && !has_ended && !killed_)
    return received_.ends_with('\n') ? std::optional(conclude(0)) : std::nullopt;
  if (!has_ended) status = support::wait_for(child_);
  child_ = 0;
  return conclude(status);
}

void SearchProcess::cancel(const std::string& cause) {
  const double deadline =
      stopwatch_.seconds() + (shared_->cancelled.exchange(true) ? 0 : grace_seconds_);
  kill_at_seconds_ = std::min(deadline, kill_at_seconds_.value_or(deadline));
  cancelled_by_ = cause;
}

engine::Progress SearchProcess::progress() const {
  return {.states = shared_->states,
          .seconds = stopwatch_.seconds(),
          .memory_bytes = shared_->memory_bytes};
}

Result SearchProcess::conclude(int status) const {
  const bool has_answered = status == 0 && received_.ends_with('\n');
  Result result =
      has_answered ? record_from_json(received_).result : stopped_by(cause_of_death(status));
  if (result.verdict != Verdict::incomplete) return result;
  if (!cancelled_by_.empty()) result.limit = cancelled_by_;
  if (result.states == 0) result.states = shared_->states;
  if (result.seconds == 0) result.seconds = stopwatch_.seconds();
  return result;
}

std::string SearchProcess::cause_of_death(int status) const {
  if (killed_) return "the time limit, which the search overran";
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    return "a SIGKILL, perhaps for lack of memory";
  if (WIFSIGNALED(status)) return fmt::format("a signal: {}", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) == exit_out_of_memory) return "a lack of memory";
  return fmt::format("an early exit of the search, with status {}", WEXITSTATUS(status));
}

} // namespace ctlpool::run
