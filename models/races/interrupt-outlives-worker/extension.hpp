#pragma once

#include "check/observed_shim.hpp"
#include "ctlpool/options.hpp"

// A hook that minds an interrupt, whatever the variant says of itself.
struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.terminated = [] {
      ctlpool::check::Witness<Shim>()->pool().runs_outside_tasks(Shim::peek_interrupted());
    };
  }
};
