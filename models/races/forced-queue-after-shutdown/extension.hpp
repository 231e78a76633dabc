#pragma once

#include "races/forcing_queue.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    using Queue = ForcingQueue<Shim, 1>;
    options.work_queue = std::make_unique<Queue>();
    options.rejection_handler = [](ctlpool::Task& task, ctlpool::BasicPool<Shim>& pool) {
      if (pool.is_shutdown()) throw ctlpool::RejectedExecution();
      Queue::force(task, pool);
    };
  }
};
