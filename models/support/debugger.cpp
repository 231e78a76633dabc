#include "support/debugger.hpp"

#include <csignal>

namespace ctlpool::support {

void StopAtFault::stop() {
  is_armed_ = false;
  // A debugger sees even a signal that is ignored.
  struct sigaction ignore{};
  ignore.sa_handler = SIG_IGN;
  struct sigaction before{};
  sigaction(SIGTRAP, &ignore, &before);
  std::raise(SIGTRAP);
  sigaction(SIGTRAP, &before, nullptr);
}

} // namespace ctlpool::support
