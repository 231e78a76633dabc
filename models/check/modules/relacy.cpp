#include "check/driver.hpp"
#include "engine/relacy/shim.hpp"

extern "C" void ctlpool_model_main(void* argument) {
  ctlpool::check::drive<ctlpool::engine::relacy::RelacyShim>(argument);
}
