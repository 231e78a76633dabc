#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "properties/protocol/departure.hpp"
#include "properties/protocol/protocol.hpp"

namespace ctlpool::conformance {

/// Proof that a port does not conform.
struct Refutation {
  std::string kind; // "mismatch", "outcome", "port-failure" or the name of a property
  std::string message;
  Names story{};      // how it came about, for a reader
  Names transcript{}; // the same, as requests
};

/// What one level found.
struct Finding {
  std::uint64_t runs = 0;
  std::array<std::uint64_t, departure_texts.size()> departures{}; // the runs that showed each
  std::optional<Refutation> refutation{};

  void count(Departures shown) {
    ++runs;
    for (std::size_t index = 0; index < shown.size(); ++index) departures[index] += shown[index];
  }

  void add(const Finding& later) {
    runs += later.runs;
    for (std::size_t index = 0; index < departures.size(); ++index)
      departures[index] += later.departures[index];
    refutation = later.refutation;
  }
};

/// Tells the user that a failure is how the JDK behaves. Empty if no bit is set.
inline std::string explain(Departures shown) {
  std::string text;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    if (!shown.test(index)) continue;
    text += "\nThe JDK does the same, and --variant jdk allows it. The departure is " +
            std::string(departure_texts[index].name) + ": " +
            std::string(departure_texts[index].in_the_jdk) + ".";
  }
  return text;
}

} // namespace ctlpool::conformance
