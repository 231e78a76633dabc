#pragma once

#include "measure.hpp"

namespace ctlpool::bench {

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

/// The processor time that the process uses while a pool that has just worked waits that long.
double idle_processor_seconds(std::chrono::milliseconds time);

} // namespace ctlpool::bench
