#pragma once

#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

namespace ctlpool::bench {

using Clock = std::chrono::steady_clock;

enum class Queue : std::uint8_t { linked, array, synchronous };

/// Contestant.java holds its twin. The members after `workers` are for the loads of service.hpp.
struct Load {
  int operations = 0;
  int producers = 1;
  int workers = 4;
  int task_microseconds = 0;
  int rate = 0;  // tasks a second, from a producer that keeps a timetable
  int burst = 1; // so many of them come at once
  bool is_poisson = false;
  Queue queue = Queue::linked;
};

/// What one run has measured, in the order in which its row names it. Less is always better.
using Figures = std::vector<double>;
using Workload = Figures (*)(Load);

/// The workload of a function that returns the seconds of its timed part.
template <double (*Seconds)(Load)> Figures nanoseconds_each(Load load) {
  return {Seconds(load) * 1e9 / load.operations};
}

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

template <class Task, auto Make> double stream(Load load) {
  auto pool = Make(load);
  return stream_through<Task>(pool, load);
}

template <auto Make> double round_trips(Load load) {
  auto pool = Make(load);
  return round_trips_through(pool, load);
}

} // namespace ctlpool::bench
