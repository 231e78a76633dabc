#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

#include "measure.hpp"

// What a service feels of a pool: how long a call takes, how soon a task starts, and what the
// workers cost. ServiceBench.java holds the twins.
namespace ctlpool::bench {

using Times = std::vector<Clock::duration>;

/// A flood stops at so many waiting tasks, as under back-pressure. Without a bound, the wait in the
/// queue would only measure the length of the run.
inline constexpr int most_waiting = 4096;

/// Work is a count of steps, not a time, so a task that is preempted still has all of it to do.
void work(int microseconds);

double microseconds_at(double share, Times& times);

/// Counts finished tasks, with a cache line for each worker.
class Tally {
public:
  void add();
  [[nodiscard]] long total() const;
  void await(long count) const;
  /// Waits for `count`, and shares the time since `start` out among them.
  [[nodiscard]] double nanoseconds_each(long count, Clock::time_point start) const;

private:
  struct alignas(128) Count {
    std::atomic<long> tasks{0};
  };
  std::array<Count, 64> counts_;
};

/// Calls `submit` with each index at the load's rate, from a new thread. A call that is late is
/// made at once. Returns the processor time of all other threads, in cores.
double keep_timetable(Load load, const std::function<void(int)>& submit);

/// A pool whose workers have all started and gone idle.
template <auto Make> class Service {
public:
  explicit Service(Load load) : load_(load), pool_(Make(load)) {
    work(0); // calibrates
    // The tasks meet for a time only, since oneTBB need not start more workers than it has cores.
    const Clock::time_point give_up = Clock::now() + std::chrono::milliseconds(100);
    std::atomic<int> arrived = 0;
    Tally left;
    for (int worker = 0; worker < load.workers; ++worker) {
      pool_.execute([&] {
        for (++arrived; arrived < load.workers && Clock::now() < give_up;)
          std::this_thread::sleep_for(std::chrono::microseconds(100));
        left.add();
      });
    }
    left.await(load.workers);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  void submit() { submit_tree(0, 0); }

  /// A task that submits `children` others when its work is done, down to `depth`.
  void submit_tree(int depth, int children) { pool_.execute(Node{this, depth, children}); }

  /// Submits as fast as it can while `goes_on(sent)`, and returns how many.
  template <class GoesOn> long flood(GoesOn goes_on) {
    constexpr int batch = 256;
    long sent = 0;
    while (goes_on(sent)) {
      if (sent - finished.total() > most_waiting) std::this_thread::yield();
      else
        for (int task = 0; task < batch; ++task, ++sent) submit();
    }
    return sent;
  }

  /// Fills `calls` and `starts`, and returns the cores that the other threads used meanwhile.
  double pace(int microseconds) {
    calls.resize(load_.operations);
    starts.resize(load_.operations);
    return keep_timetable(load_, [&](int index) {
      const Clock::time_point before = Clock::now();
      pool_.execute([this, before, index, microseconds] {
        starts[index] = Clock::now() - before;
        work(microseconds);
        finished.add();
      });
      calls[index] = Clock::now() - before;
    });
  }

  Tally finished;
  Times calls;  // how long each execute() took
  Times starts; // from each call to the start of its task

private:
  struct Node {
    void operator()() const {
      work(service->load_.task_microseconds);
      for (int child = 0; depth > 0 && child < children; ++child)
        service->submit_tree(depth - 1, children);
      service->finished.add();
    }

    Service* service;
    int depth;
    int children;
  };

  const Load load_;
  decltype(Make(load_)) pool_;
};

/// A producer at the load's rate, beside one that floods. Its p99 of execute(), its median start,
/// and the time for each task of both.
template <auto Make> Figures beside_flood(Load load) {
  constexpr int paced_microseconds = 2;
  Service<Make> service(load);
  long sent = 0;
  const Clock::time_point start = Clock::now();
  {
    const std::jthread flooder([&](const std::stop_token& stop) {
      sent = service.flood([&](long /*sent*/) { return !stop.stop_requested(); });
    });
    service.pace(paced_microseconds);
  }
  const double each = service.finished.nanoseconds_each(sent + load.operations, start);
  return {microseconds_at(0.99, service.calls), microseconds_at(0.5, service.starts), each};
}

/// The cores that the workers use at the load's rate, and the median start.
template <auto Make> Figures steady(Load load) {
  Service<Make> service(load);
  const double cores = service.pace(load.task_microseconds);
  service.finished.await(load.operations);
  return {cores, microseconds_at(0.5, service.starts)};
}

template <auto Make> Figures throughput(Load load) {
  Service<Make> service(load);
  const Clock::time_point start = Clock::now();
  const long sent = service.flood([&](long so_far) { return so_far < load.operations; });
  return {service.finished.nanoseconds_each(sent, start)};
}

/// Many more threads than cores. The time for each task, and the p99 of execute().
template <auto Make> Figures crowd(Load load) {
  Service<Make> service(load);
  const int share = load.operations / load.producers;
  Times calls(static_cast<std::size_t>(share) * load.producers);
  std::latch ready(load.producers);
  std::latch go(1);
  std::vector<std::jthread> producers;
  for (int first = 0; first < std::ssize(calls); first += share) {
    producers.emplace_back([&, first] {
      ready.count_down();
      go.wait();
      for (int call = first; call < first + share; ++call) {
        const Clock::time_point before = Clock::now();
        service.submit();
        calls[call] = Clock::now() - before;
      }
    });
  }
  ready.wait();
  const Clock::time_point start = Clock::now();
  go.count_down();
  producers.clear();
  return {service.finished.nanoseconds_each(std::ssize(calls), start),
          microseconds_at(0.99, calls)};
}

/// The largest full binary tree of at most so many tasks, each submitted by its parent.
template <auto Make> Figures tree(Load load) {
  Service<Make> service(load);
  const int depth = static_cast<int>(std::bit_width(load.operations + 1U)) - 2;
  const Clock::time_point start = Clock::now();
  service.submit_tree(depth, 2);
  return {service.finished.nanoseconds_each((2L << depth) - 1, start)};
}

/// A chain for each producer, in which each task submits the next.
template <auto Make> Figures chains(Load load) {
  Service<Make> service(load);
  const long links = load.operations / load.producers;
  const Clock::time_point start = Clock::now();
  for (int chain = 0; chain < load.producers; ++chain)
    service.submit_tree(static_cast<int>(links) - 1, 1);
  return {service.finished.nanoseconds_each(links * load.producers, start)};
}

} // namespace ctlpool::bench
