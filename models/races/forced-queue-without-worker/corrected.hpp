#pragma once

#include "races/forcing_queue.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    using Queue = ForcingQueue<Shim, 0>;
    options.work_queue = std::make_unique<Queue>();
    options.rejection_handler = [](ctlpool::Task& task, ctlpool::BasicPool<Shim>& pool) {
      Queue::force(task, pool);
      ctlpool::Task probe([] {});
      if (ctlpool::worker_count_of(pool.ctl()) == 0) pool.try_execute(probe);
    };
  }
};
