#pragma once

#include <cstddef>
#include <memory>

#include "ctlpool/pool.hpp"

/// Refuses an offer once it holds `Bound` tasks, but a rejection handler can force more in.
template <class Shim, std::size_t Bound> struct ForcingQueue : ctlpool::FifoQueue<Shim> {
  using Fifo = ctlpool::FifoQueue<Shim>;

  bool offer(ctlpool::Task& task) override { return this->size() < Bound && Fifo::offer(task); }

  static void force(ctlpool::Task& task, ctlpool::BasicPool<Shim>& pool) {
    static_cast<Fifo&>(pool.queue()).Fifo::offer(task);
  }
};
