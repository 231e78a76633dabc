#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <random>

#include "properties/conformance/finding.hpp"
#include "properties/conformance/port.hpp"

namespace ctlpool::conformance {

/// Copies of one port, for work that falls into independent parts.
class Ports {
public:
  /// Starts only the first. Throws LaunchError or PortFailure.
  Ports(const Names& command, std::chrono::duration<double> patience, int copies,
        std::uint64_t seed);

  [[nodiscard]] const std::string& name() const { return ports_.front().name(); }

  using Part = std::function<Finding(Port&, std::size_t index, std::mt19937_64& chance)>;

  /// Adds up the parts as far as the first that refutes the port. Each has its own random numbers,
  /// so the number of copies does not change what is tried.
  Finding run(std::size_t parts, const Part& part);

private:
  std::list<Port> ports_;
  std::uint64_t seed_;
};

} // namespace ctlpool::conformance
