#include "check/driver.hpp"
#include "check/probes/probes.hpp"
#include "check/stop_state.hpp"
#include "engine/cached/abi/shim.hpp"

inline std::shared_ptr<ctlpool::check::StopState> ctlpool::check::make_stop_state() {
  return std::make_shared<StopStateOn<engine::cached::CachedShim>>();
}

extern "C" void ctlpool_model_main(void* argument) {
  using Shim = ctlpool::engine::cached::CachedShim;
  Shim::run_first_thread([argument] { ctlpool::check::drive<Shim>(argument); });
}
