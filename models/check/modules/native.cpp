#include "check/driver.hpp"
#include "engine/native/shim.hpp"

extern "C" void ctlpool_model_main(void* argument) {
  ctlpool::check::drive<ctlpool::engine::native::WatchedShim>(argument);
}
