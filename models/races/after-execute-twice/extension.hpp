#pragma once

#include <exception>

#include "ctlpool/options.hpp"

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.after_execute = [](const ctlpool::Task& /*task*/, const std::exception_ptr& /*error*/) {
      throw std::exception();
    };
  }
};
