#pragma once

#include "ctlpool/pool.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.rejection_handler = [](ctlpool::Task& /*task*/, ctlpool::BasicPool<Shim>& pool) {
      pool.stop_token();
    };
  }
};
