#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "run/result.hpp"

namespace ctlpool::sweep {

/// How far a sweep has come, and how long the rest will take.
class Progress {
public:
  explicit Progress(int jobs) : jobs_(jobs) {}

  void expect(int size, std::uint64_t scenarios);
  void finish(const run::Tally& batch, double seconds);

  /// "size 4: 1,200 of 35,508 scenarios, 3 failed, about 4 min left"
  [[nodiscard]] std::string text() const;

private:
  struct Share {
    std::uint64_t due = 0;
    std::uint64_t done = 0;
    double seconds = 0;
  };

  int jobs_;
  std::map<int, Share> by_size_;
  std::uint64_t violated_ = 0;
};

} // namespace ctlpool::sweep
