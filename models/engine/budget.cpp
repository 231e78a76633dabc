#include "engine/budget.hpp"

#include <cstdio>
#include <ctime>

#include <unistd.h>

namespace ctlpool::engine {
namespace {

constexpr double seconds_between_looks = 0.01;
constexpr double seconds_between_reports = 0.25;

double coarse_clock() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

} // namespace

std::size_t resident_bytes() {
  std::FILE* const file = std::fopen("/proc/self/statm", "re");
  if (file == nullptr) return 0;
  std::size_t pages = 0;
  if (std::fscanf(file, "%*u %zu", &pages) != 1) pages = 0;
  std::fclose(file);
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

Budget::Budget(const Settings& settings)
    : settings_(settings), start_(coarse_clock()), next_report_(seconds_between_reports) {}

double Budget::seconds() const { return coarse_clock() - start_; }

Limit Budget::limit() const {
  if (limit_ == Limit::Kind::cancellation) return {"Ctrl-C", Limit::Kind::cancellation};
  return limit_ == Limit::Kind::time ? Limit::of_time() : Limit::of_memory();
}

bool Budget::affords(std::size_t bytes) {
  if (!settings_.memory_limit_bytes || resident_bytes() + bytes <= *settings_.memory_limit_bytes)
    return true;
  limit_ = Limit::Kind::memory;
  return false;
}

void Budget::look(double now, std::uint64_t states) {
  next_look_ = now + seconds_between_looks;
  if (limit_ || !affords(0)) return;
  if (settings_.cancelled != nullptr && settings_.cancelled->load()) {
    limit_ = Limit::Kind::cancellation;
  } else if (settings_.time_limit_seconds && now >= *settings_.time_limit_seconds) {
    limit_ = Limit::Kind::time;
  } else if (settings_.on_progress && now >= next_report_) {
    next_report_ = now + seconds_between_reports;
    settings_.on_progress({.states = states, .seconds = now, .memory_bytes = resident_bytes()});
  }
}

} // namespace ctlpool::engine
