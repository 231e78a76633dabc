// Usage: bench-pool JAVA_COMMAND [ROWS [POOLS]]. Both are regular expressions, which choose the
// rows and pools whose names they match a part of.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <limits>
#include <optional>
#include <regex>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "contestant.hpp"
#include "rows.hpp"
#include "workloads.hpp"

namespace ctlpool::bench {
namespace {

constexpr std::size_t pools = pool_names.size();
constexpr std::size_t jdk = 1;
constexpr int warm_ups = 1;
constexpr int java_warm_ups = 3;
constexpr int runs = 5;
constexpr double absent = std::numeric_limits<double>::infinity();
constexpr std::string_view columns = "{:<28}{:<17}{:>9}{:>9}{:>9}{:>9}{:>9}  {}\n";

using Runs = std::vector<Figures>;

bool matches(const std::regex& chosen, std::string_view name) {
  return std::regex_search(name.begin(), name.end(), chosen);
}

/// The pools take turns, so that a change in the machine's speed meets them all alike.
std::array<Runs, pools> measure(const Row& row, std::string_view java, const std::regex& chosen) {
  std::array<std::optional<Contestant>, pools> contestants;
  for (std::size_t pool = 0; pool < pools; ++pool) {
    if (!matches(chosen, pool_names[pool])) continue;
    if (pool == jdk) contestants[pool].emplace(fmt::format("{} {}", java, row.java_name), row.load);
    else if (row.workloads[pool]) contestants[pool].emplace(row.workloads[pool], row.load);
    else continue;
    for (int left = pool == jdk ? java_warm_ups : warm_ups; left > 0; --left)
      contestants[pool]->run(row.figures.size());
  }
  std::array<Runs, pools> measured;
  for (int run = 0; run < runs; ++run) {
    for (std::size_t pool = 0; pool < pools; ++pool) {
      if (contestants[pool]) measured[pool].push_back(contestants[pool]->run(row.figures.size()));
    }
  }
  return measured;
}

double median(Runs measured, std::size_t figure) {
  if (measured.empty()) return absent;
  std::ranges::sort(measured, {}, [figure](const Figures& run) { return run[figure]; });
  return measured[measured.size() / 2][figure];
}

std::string cell(double value) {
  if (value == absent) return "-";
  return value < 100 ? fmt::format("{:#.3g}", value) : fmt::format("{:.0f}", value);
}

void print_figure(std::string_view name, Figure figure, const std::array<double, pools>& values) {
  constexpr std::array<std::string_view, pools - 1> rivals{"the JDK", "the JDK, Asio", "the best"};
  const Target target = figure.target;
  const double best = std::ranges::min(std::span(values).subspan(1, target.peers));
  const bool compared = best != absent && values[0] != absent;
  const double speed = best / values[0];
  fmt::print(columns, name, figure.unit, cell(values[0]), cell(values[1]), cell(values[2]),
             cell(values[3]), compared ? fmt::format("{:.2f}x", speed) : "-",
             fmt::format("{}x {}{}", target.speed, rivals[target.peers - 1],
                         compared && speed < target.speed ? ", missed" : ""));
}

void print_row(const Row& row, const std::array<Runs, pools>& measured) {
  for (std::size_t figure = 0; figure < row.figures.size(); ++figure) {
    std::array<double, pools> values{};
    for (std::size_t pool = 0; pool < pools; ++pool) values[pool] = median(measured[pool], figure);
    print_figure(figure == 0 ? row.name : "", row.figures[figure], values);
  }
  std::fflush(stdout);
}

void run(std::string_view java, const std::regex& chosen_rows, const std::regex& chosen_pools) {
  std::vector<Row> rows = all_rows();
  std::erase_if(rows, [&](const Row& row) { return !matches(chosen_rows, row.name); });
  const bool times_idle = matches(chosen_rows, "idle");
  if (rows.empty() && !times_idle) throw std::invalid_argument("no row has such a name");
  if (std::ranges::none_of(pool_names, [&](auto name) { return matches(chosen_pools, name); }))
    throw std::invalid_argument("the pools are ctlpool, JDK, Asio and oneTBB");

  fmt::print("The median of {} runs; less is better. PxW is producers by workers.\n", runs);
  fmt::print(columns, "", "", pool_names[0], pool_names[1], pool_names[2], pool_names[3], "speed",
             "target");
  for (const Row& row : rows) print_row(row, measure(row, java, chosen_pools));
  if (times_idle) {
    fmt::print("idle: 8 workers use {:.2f} ms of processor time in 1 s\n",
               1e3 * idle_processor_seconds(std::chrono::seconds(1)));
  }
}

} // namespace
} // namespace ctlpool::bench

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4)
    throw std::invalid_argument("usage: bench-pool JAVA_COMMAND [ROWS [POOLS]]");
  const auto pattern = [&](int index) {
    return std::regex(index < argc ? argv[index] : "", std::regex::icase);
  };
  ctlpool::bench::run(argv[1], pattern(2), pattern(3));
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-pool: {}\n", error.what());
  return 1;
}
