#pragma once

#include <memory>

#include "properties/protocol/protocol.hpp"

namespace ctlpool::native_port {

class Session;

/// The library on real threads, as a port. Its requests must all come from one thread.
class NativePort {
public:
  NativePort();
  NativePort(const NativePort&) = delete;
  NativePort& operator=(const NativePort&) = delete;
  ~NativePort();

  /// Serves any request but Hello, and returns once the pool is at rest.
  conformance::Rest serve(const conformance::Request& request);

private:
  void end_session();

  std::unique_ptr<Session> session_;
};

} // namespace ctlpool::native_port
