#pragma once

#include <memory>

#include "ctlpool/pool.hpp"

/// Refuses a task, so that the pool grows, unless a worker looks idle or the pool is full.
template <class Shim> struct GrowthQueue : ctlpool::FifoQueue<Shim> {
  bool offer(ctlpool::Task& task) override {
    const ctlpool::Statistics seen = pool->statistics();
    const int unfinished = submitted.add(1) - static_cast<int>(seen.completed_task_count);
    const bool one_looks_idle = unfinished < seen.pool_size;
    if (!one_looks_idle && seen.pool_size < pool->maximum_pool_size()) return false;
    return ctlpool::FifoQueue<Shim>::offer(task);
  }

  ctlpool::BasicPool<Shim>* pool = nullptr;
  typename Shim::template Atomic<int> submitted{0};
};

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.work_queue = std::make_unique<GrowthQueue<Shim>>();
  }
  template <class Shim> static void attach(ctlpool::BasicPool<Shim>& pool) {
    static_cast<GrowthQueue<Shim>&>(pool.queue()).pool = &pool;
  }
};
