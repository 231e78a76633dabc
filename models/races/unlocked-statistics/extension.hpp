#pragma once

#include "ctlpool/executor.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.rejection_handler = [](ctlpool::Task& /*task*/, ctlpool::BasicPool<Shim>& pool) {
      static_cast<void>(ctlpool::to_string(pool));
    };
  }
};
