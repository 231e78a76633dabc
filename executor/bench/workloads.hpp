#pragma once

#include "measure.hpp"
#include "service.hpp"

namespace ctlpool::bench {

/// The workloads that every C++ pool can run.
struct Peer {
  Workload empty_tasks;
  Workload ten_microsecond_tasks;
  Workload round_trips;
  Workload beside_flood;
  Workload steady;
  Workload throughput;
  Workload crowd;
  Workload tree;
  Workload chains;
};

/// `MakeClosable` makes a pool whose close() waits for the load's tasks.
template <auto Make, auto MakeClosable = Make>
constexpr Peer peer_of{nanoseconds_each<stream<EmptyTask, MakeClosable>>,
                       nanoseconds_each<stream<TenMicrosecondTask, MakeClosable>>,
                       nanoseconds_each<round_trips<Make>>,
                       beside_flood<Make>,
                       steady<Make>,
                       throughput<Make>,
                       crowd<Make>,
                       tree<Make>,
                       chains<Make>};

extern const Peer ours;
extern const Peer asio_pool;
extern const Peer tbb_arena;

// Of the peers only the JDK has these. PoolBench.java holds their twins.
double array_queue_tasks(Load load);
double synchronous_queue_tasks(Load load);
double cached_bursts(Load load);
double invoke_all_tasks(Load load);
double removals(Load load);
double purge(Load load);
double start_and_close(Load load);
double cancelled_timers(Load load);
double cancelled_timers_in_a_warm_heap(Load load);
double expired_timers(Load load);

/// The processor time that the process uses while a pool that has just worked waits that long.
double idle_processor_seconds(std::chrono::milliseconds time);

} // namespace ctlpool::bench
