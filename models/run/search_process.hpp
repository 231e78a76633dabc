#pragma once

#include <memory>
#include <optional>
#include <string>

#include "run/job.hpp"
#include "support/stopwatch.hpp"
#include "support/system.hpp"

namespace ctlpool::run {

/// One search in a process of its own, so that no crash and no shortage can reach the others or
/// pass for a result. The process ends with this object, and with its parent.
class SearchProcess {
public:
  /// A search that has been told to stop has `grace_seconds`, and is then killed.
  SearchProcess(const Search& search, engine::Settings settings, double grace_seconds);
  SearchProcess(const SearchProcess&) = delete;
  SearchProcess& operator=(const SearchProcess&) = delete;
  ~SearchProcess();

  /// Becomes readable when poll() has something to do.
  [[nodiscard]] int descriptor() const { return results_.get(); }

  /// Does not block. Gives the result once the process has ended; call it several times a second.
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
  double grace_seconds_;
  std::optional<double> kill_at_seconds_;
  std::string cancelled_by_;
  bool killed_ = false;
  support::Descriptor results_;
  std::string received_;
  pid_t child_ = 0; // 0 once it has been waited for

  [[nodiscard]] Result conclude(int status) const;
  [[nodiscard]] std::string cause_of_death(int status) const;
};

} // namespace ctlpool::run
