#include <ctlpool/this_thread.hpp>

#include <ctlpool/native_shim.hpp>

[[gnu::visibility("default")]] bool plugin_sees_an_interrupt() {
  return ctlpool::this_thread::is_interrupted();
}
