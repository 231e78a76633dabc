#pragma once

#include "ctlpool/pool.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.work_queue = ctlpool::synchronous_queue<Shim>();
    options.rejection_handler = ctlpool::CallerRunsPolicy();
  }
};
