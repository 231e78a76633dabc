#include "check/driver.hpp"
#include "check/probes/probes.hpp"
#include "check/stop_state.hpp"
#include "engine/native/shim.hpp"

inline std::shared_ptr<ctlpool::check::StopState> ctlpool::check::make_stop_state() {
  return std::make_shared<StopStateOn<engine::native::WatchedShim>>();
}

extern "C" void ctlpool_model_main(void* argument) {
  ctlpool::check::drive<ctlpool::engine::native::WatchedShim>(argument);
}
