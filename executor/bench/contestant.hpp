#pragma once

#include <sys/types.h>

#include <cstdio>
#include <functional>
#include <string>

#include "measure.hpp"

namespace ctlpool::bench {

/// One pool on one row, in a process of its own, so that no pool is charged for another's threads.
/// For each line of input it runs the load once, and prints a line of figures.
class Contestant {
public:
  Contestant(Workload workload, Load load);
  /// The command gets the members of the load as further arguments.
  Contestant(const std::string& command, Load load);
  Contestant(const Contestant&) = delete;
  Contestant& operator=(const Contestant&) = delete;
  ~Contestant();

  /// Throws if the process fails or hangs.
  Figures run(std::size_t figures);

private:
  explicit Contestant(const std::function<void()>& serve);

  pid_t process_ = 0;
  std::FILE* answers_ = nullptr;
};

} // namespace ctlpool::bench
