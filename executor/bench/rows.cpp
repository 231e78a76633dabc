#include "rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "workloads.hpp"

namespace ctlpool::bench {
namespace {

constexpr Target level_with_jdk{.speed = 1, .peers = 1};
constexpr Figure time_each{"ns each", level_with_jdk};
constexpr Figure half_the_jdks_time{"ns each", {.speed = 2, .peers = 1}};
constexpr Figure half_the_best_time{"ns each", {.speed = 2, .peers = 3}};

Row for_all(std::string name, std::string_view java_name, Load load, std::vector<Figure> figures,
            Workload Peer::* workload) {
  const bool has_peers = load.queue == Queue::linked;
  return {std::move(name),
          java_name,
          load,
          std::move(figures),
          {ours.*workload, nullptr, has_peers ? asio_pool.*workload : nullptr,
           has_peers ? tbb_arena.*workload : nullptr}};
}

template <double (*Seconds)(Load)>
Row beside_jdk(std::string name, std::string_view java_name, Load load, Figure figure = time_each) {
  return {std::move(name), java_name, load, {figure}, {nanoseconds_each<Seconds>}};
}

Row empty(int producers, int workers) {
  return for_all(fmt::format("empty tasks, {}x{}", producers, workers), "empty",
                 {1'000'000, producers, workers}, {half_the_best_time}, &Peer::empty_tasks);
}

Row flood(std::string_view shape, Load load) {
  load.rate = 5000;
  load.operations = 1500;
  return for_all(fmt::format("flood of {}", shape), "flood", load,
                 {{"p99 execute, us", {.speed = 2, .peers = 1}},
                  {"median start, us", level_with_jdk},
                  time_each},
                 &Peer::beside_flood);
}

Row steady(std::string_view shape, Load load) {
  load.operations = std::max(30, load.rate / 6);
  load.task_microseconds = std::max(2, load.task_microseconds);
  return for_all(fmt::format("steady {}/s{}", load.rate, shape), "steady", load,
                 {{"workers' cores", {.speed = 0.5, .peers = 2}},
                  {"median start, us", {.speed = 1, .peers = 2}}},
                 &Peer::steady);
}

Row chains(int count) {
  return for_all(fmt::format("chains of 1 us tasks, {}", count), "chains",
                 {.operations = 60'000, .producers = count, .task_microseconds = 1}, {time_each},
                 &Peer::chains);
}

Row throughput(int microseconds) {
  return for_all(fmt::format("{} us tasks, 1x4", microseconds), "throughput",
                 {.operations = 150'000 / microseconds, .task_microseconds = microseconds},
                 {time_each}, &Peer::throughput);
}

} // namespace

std::vector<Row> all_rows() {
  return {
      flood("empty tasks", {}),
      flood("1 us tasks", {.task_microseconds = 1}),
      flood("empty tasks, array", {.queue = Queue::array}),
      steady("", {.rate = 100}),
      steady("", {.rate = 1000}),
      steady("", {.rate = 5000}),
      steady("", {.rate = 10'000}),
      steady("", {.rate = 20'000}),
      steady("", {.rate = 50'000}),
      steady(", Poisson", {.rate = 30'000, .is_poisson = true}),
      steady(", 40 us", {.task_microseconds = 40, .rate = 10'000, .is_poisson = true}),
      steady(", in 16s", {.rate = 16'000, .burst = 16}),
      steady(", array", {.rate = 10'000, .queue = Queue::array}),
      steady(", cached", {.rate = 10'000, .queue = Queue::synchronous}),
      empty(1, 1),
      empty(1, 2),
      empty(2, 2),
      empty(4, 8),
      for_all("submit, then get", "round-trip", {5000, 1, 2}, {half_the_best_time},
              &Peer::round_trips),
      throughput(1),
      throughput(5),
      for_all("10 us tasks, 1x2", "busy", {20'000, 1, 2}, {time_each},
              &Peer::ten_microsecond_tasks),
      for_all("crowd of 1 us tasks, 64x16", "crowd", {192'000, 64, 16, 1},
              {time_each, {"p99 execute, us", level_with_jdk}}, &Peer::crowd),
      for_all("tree of 1 us tasks", "tree", {.operations = 131'071, .task_microseconds = 1},
              {time_each}, &Peer::tree),
      chains(1),
      chains(4),
      beside_jdk<array_queue_tasks>("array queue, 2x2", "array", {1'000'000, 2, 2}),
      beside_jdk<synchronous_queue_tasks>("synchronous queue, 1x2", "synchronous", {100'000, 1, 2}),
      beside_jdk<cached_bursts>("cached pool, bursts of 50", "bursts", {30'000, 1, 0}),
      beside_jdk<invoke_all_tasks>("invoke_all, 1000 a batch", "invoke-all", {500'000, 1, 2}),
      beside_jdk<removals>("remove, 100,000 queued", "remove", {1000, 1, 1}),
      beside_jdk<purge>("purge, half of 500,000", "purge", {500'000, 1, 1}),
      beside_jdk<start_and_close>("start and close 4 threads", "start", {300, 1, 4}),
      beside_jdk<cancelled_timers>("a million timers, cancelled", "cancelled-timers",
                                   {1'000'000, 1, 1}, half_the_jdks_time),
      beside_jdk<cancelled_timers_in_a_warm_heap>("the same timers, warm heap", "cancelled-timers",
                                                  {1'000'000, 1, 1}, half_the_jdks_time),
      beside_jdk<expired_timers>("a million timers, run", "expired-timers", {1'000'000, 1, 1},
                                 half_the_jdks_time),
  };
}

} // namespace ctlpool::bench
