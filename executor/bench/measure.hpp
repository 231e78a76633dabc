#pragma once

#include <chrono>
#include <thread>
#include <vector>

namespace ctlpool::bench {

using Clock = std::chrono::steady_clock;

struct Load {
  int operations;
  int producers;
  int workers;
};

/// Runs a load once and returns the seconds that its timed part took.
using Workload = double (*)(Load);

template <class Action> double seconds_of(Action action) {
  const Clock::time_point start = Clock::now();
  action();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct EmptyTask {
  void operator()() const {}
};

struct TenMicrosecondTask {
  void operator()() const {
    const Clock::time_point end = Clock::now() + std::chrono::microseconds(10);
    while (Clock::now() < end) {
    }
  }
};

/// From the first task's submission to the last one's end.
template <class Task, class Pool> double stream_through(Pool& pool, Load load) {
  return seconds_of([&] {
    std::vector<std::jthread> producers(load.producers);
    for (std::jthread& producer : producers) {
      producer = std::jthread([&pool, share = load.operations / load.producers] {
        for (int sent = 0; sent < share; ++sent) pool.execute(Task());
      });
    }
    producers.clear();
    pool.close();
  });
}

template <class Pool> double round_trips_through(Pool& pool, Load load) {
  return seconds_of([&] {
    for (int trip = 0; trip < load.operations; ++trip) pool.submit([trip] { return trip; }).get();
  });
}

/// The workloads that every C++ pool can run.
struct Peer {
  Workload empty_tasks;
  Workload ten_microsecond_tasks;
  Workload round_trips;
};

template <class Task, auto Make> double stream(Load load) {
  auto pool = Make(load);
  return stream_through<Task>(pool, load);
}

template <auto Make> double round_trips(Load load) {
  auto pool = Make(load);
  return round_trips_through(pool, load);
}

template <auto Make>
constexpr Peer peer_of{stream<EmptyTask, Make>, stream<TenMicrosecondTask, Make>,
                       round_trips<Make>};

} // namespace ctlpool::bench
