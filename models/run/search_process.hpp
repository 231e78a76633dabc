#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "run/job.hpp"
#include "support/stopwatch.hpp"
#include "support/system.hpp"

namespace ctlpool::run {

/// Runs one search at a time in a process of its own, so that no crash and no shortage can reach
/// the others or pass for a result. The process ends with this object, and with its parent.
class SearchProcess {
public:
  using Searches = std::function<Result(std::size_t which, const engine::Settings&)>;

  /// A search that has been told to stop has `grace_seconds`, and is then killed.
  SearchProcess(const Searches& searches, engine::Settings settings, double grace_seconds);
  SearchProcess(const SearchProcess&) = delete;
  SearchProcess& operator=(const SearchProcess&) = delete;
  ~SearchProcess();

  /// The process must be new, or must have answered.
  void start(std::size_t which);
  [[nodiscard]] bool is_alive() const { return child_ != 0; }

  /// Becomes readable when poll() has something to do.
  [[nodiscard]] int descriptor() const { return results_.get(); }

  /// Does not block. Gives the result once the search has ended; call it several times a second.
  std::optional<Result> poll();

  /// Asks the search to say how far it got; `cause` becomes its limit. A second call kills it.
  void cancel(const std::string& cause);

  [[nodiscard]] engine::Progress progress() const;

private:
  struct Shared;
  struct Unmap {
    void operator()(Shared* shared) const;
  };

  support::Stopwatch stopwatch_;
  std::unique_ptr<Shared, Unmap> shared_;
  std::optional<double> time_limit_seconds_;
  double grace_seconds_;
  std::optional<double> kill_at_seconds_;
  std::string cancelled_by_;
  bool killed_ = false;
  support::Pipe requests_; // its reader stays open, so that a write raises no SIGPIPE
  support::Descriptor results_;
  std::string received_;
  pid_t child_ = 0; // 0 once it has been waited for

  [[nodiscard]] Result conclude(int status) const;
  [[nodiscard]] std::string cause_of_death(int status) const;
};

} // namespace ctlpool::run
