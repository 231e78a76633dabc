#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/engine.hpp"

namespace ctlpool::engine {

/// Tells a search when time, memory or the user has ended it, and reports its progress.
/// It allocates nothing itself.
class Budget {
public:
  /// Starts the clock. The settings must outlive the budget.
  explicit Budget(const Settings& settings);

  /// Whether the search must stop. It costs one read of a coarse clock, so call it often.
  bool spent(std::uint64_t states) {
    states_ = states;
    return spent();
  }
  /// The same, while the search visits no states.
  bool spent() {
    const double now = seconds();
    if (now >= next_look_) look(now, states_);
    return limit_.has_value();
  }

  /// Whether `bytes` more would stay within the memory limit. If not, the budget is spent.
  bool affords(std::size_t bytes);

  /// What ran out, once the budget is spent.
  [[nodiscard]] Limit limit() const;

  [[nodiscard]] double seconds() const;

private:
  void look(double now, std::uint64_t states);

  const Settings& settings_;
  double start_;
  std::uint64_t states_ = 0;
  double next_look_ = 0;
  double next_report_;
  std::optional<Limit::Kind> limit_;
};

/// The resident size of this process.
std::size_t resident_bytes();

} // namespace ctlpool::engine
