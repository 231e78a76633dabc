// Usage: bench-pool JAVA_COMMAND [TEXT]. Times the rows whose name contains TEXT, or all of them.
// With "-" for JAVA_COMMAND it times ctlpool alone, for a profiler.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

#include "workloads.hpp"

namespace ctlpool::bench {
namespace {

constexpr int warm_ups = 1;
constexpr int java_warm_ups = 3;
constexpr int runs = 3;
constexpr double absent = std::numeric_limits<double>::infinity();

struct Row {
  std::string_view name;
  std::string_view java_name;
  Load load;
  double target; // the least ratio that the project aims for
  Workload ctlpool;
  Workload asio = nullptr;
  Workload tbb = nullptr;
};

Row with_peers(std::string_view name, std::string_view java_name, Load load, double target,
               Workload Peer::* workload) {
  return {name, java_name, load, target, ours.*workload, asio_pool.*workload, tbb_arena.*workload};
}

std::vector<Row> rows() {
  return {
      with_peers("empty tasks, 1x1", "empty", {2'000'000, 1, 1}, 2, &Peer::empty_tasks),
      with_peers("empty tasks, 1x2", "empty", {2'000'000, 1, 2}, 2, &Peer::empty_tasks),
      with_peers("empty tasks, 2x2", "empty", {2'000'000, 2, 2}, 2, &Peer::empty_tasks),
      with_peers("empty tasks, 4x8", "empty", {2'000'000, 4, 8}, 2, &Peer::empty_tasks),
      with_peers("submit, then get", "round-trip", {5000, 1, 2}, 2, &Peer::round_trips),
      with_peers("10 us tasks, 1x2", "busy", {20'000, 1, 2}, 1, &Peer::ten_microsecond_tasks),
      {"array queue, 2x2", "array", {1'000'000, 2, 2}, 1, array_queue_tasks},
      {"synchronous queue, 1x2", "synchronous", {100'000, 1, 2}, 1, synchronous_queue_tasks},
      {"cached pool, bursts of 50", "bursts", {30'000, 1, 0}, 1, cached_bursts},
      {"invoke_all, 1000 a batch", "invoke-all", {500'000, 1, 2}, 1, invoke_all_tasks},
      {"remove, 100,000 queued", "remove", {1000, 1, 1}, 1, removals},
      {"purge, half of 500,000", "purge", {500'000, 1, 1}, 1, purge},
      {"start and close 4 threads", "start", {300, 1, 4}, 1, start_and_close},
  };
}

/// The median of the runs after the warm-up, in nanoseconds an operation.
double typical(std::vector<double> seconds, Load load) {
  seconds.erase(seconds.begin(), seconds.end() - runs);
  std::ranges::sort(seconds);
  return seconds[runs / 2] * 1e9 / load.operations;
}

double time_native(Workload workload, Load load) {
  if (workload == nullptr) return absent;
  std::vector<double> seconds(warm_ups + runs);
  for (double& run : seconds) run = workload(load);
  return typical(seconds, load);
}

double time_java(std::string_view java, const Row& row) {
  std::vector<double> seconds(java_warm_ups + runs);
  const std::string command =
      fmt::format("{} {} {} {} {} {}", java, row.java_name, seconds.size(), row.load.operations,
                  row.load.producers, row.load.workers);
  std::FILE* const output = popen(command.c_str(), "r");
  const bool read = output != nullptr && std::ranges::all_of(seconds, [output](double& run) {
                      return std::fscanf(output, "%lf", &run) == 1;
                    });
  if (output == nullptr || pclose(output) != 0 || !read)
    throw std::runtime_error("this failed: " + command);
  return typical(seconds, row.load);
}

std::string cell(double nanoseconds) {
  return nanoseconds == absent ? "-" : fmt::format("{:.1f}", nanoseconds);
}

constexpr std::string_view columns = "{:<27}{:>10}{:>10}{:>10}{:>10}{:>8}  {}\n";

void compare(std::string_view java, const Row& row) {
  const double own = time_native(row.ctlpool, row.load);
  if (java == "-") return fmt::print("{:<27}{:>10}\n", row.name, cell(own));
  const double jdk = time_java(java, row);
  const double asio = time_native(row.asio, row.load);
  const double tbb = time_native(row.tbb, row.load);
  const bool against_all = row.target > 1;
  const double ratio = (against_all ? std::min({jdk, asio, tbb}) : jdk) / own;
  fmt::print(columns, row.name, cell(own), cell(jdk), cell(asio), cell(tbb),
             fmt::format("{:.2f}x", ratio),
             fmt::format("{}x {}{}", row.target, against_all ? "the best" : "the JDK",
                         ratio < row.target ? ", missed" : ""));
}

void run(std::string_view java, std::string_view filter) {
  fmt::print("Nanoseconds an operation, the median of {} runs; PxW is producers by workers.\n",
             runs);
  fmt::print(columns, "", "ctlpool", "JDK", "Asio", "oneTBB", "speed", "target");
  if (std::string_view("idle").find(filter) != std::string_view::npos) {
    // First, while no peer has left threads behind.
    fmt::print("idle: 8 workers use {:.2f} ms of processor time in 1 s\n",
               1e3 * idle_processor_seconds(std::chrono::seconds(1)));
  }
  for (const Row& row : rows()) {
    if (row.name.find(filter) != std::string_view::npos) compare(java, row);
    std::fflush(stdout);
  }
}

} // namespace
} // namespace ctlpool::bench

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::invalid_argument("usage: bench-pool JAVA_COMMAND [TEXT]");
  ctlpool::bench::run(argv[1], argc == 3 ? argv[2] : "");
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-pool: {}\n", error.what());
  return 1;
}
