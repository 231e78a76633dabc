#include "check/driver.hpp"
#include "engine/cached/abi/shim.hpp"

extern "C" void ctlpool_model_main(void* argument) {
  using Shim = ctlpool::engine::cached::CachedShim;
  Shim::run_first_thread([argument] { ctlpool::check::drive<Shim>(argument); });
}
