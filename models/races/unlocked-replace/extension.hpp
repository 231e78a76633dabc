#pragma once

#include "ctlpool/pool.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.rejection_handler = [](ctlpool::Task& /*task*/, ctlpool::BasicPool<Shim>& pool) {
      pool.set_rejection_handler(pool.rejection_handler());
    };
  }
};
