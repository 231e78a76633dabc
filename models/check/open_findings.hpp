#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "scenario/scenario.hpp"
#include "support/region.hpp"

namespace ctlpool::check {

enum class Bound : std::uint8_t { threads, tasks };

/// What any run of an open scenario has come to, in this process or in one that it forked. It only
/// grows, and is no part of a state.
class OpenFindings {
public:
  void add(int task, scenario::Fate fate) { set(flags().fates.at(task).at(index(fate))); }
  void add_cut(Bound bound) { set(flags().cuts.at(index(bound))); }

  [[nodiscard]] bool has(int task, scenario::Fate fate) const {
    return flags().fates.at(task).at(index(fate));
  }
  [[nodiscard]] bool has_cut(Bound bound) const { return flags().cuts.at(index(bound)); }

private:
  struct Flags {
    std::array<std::array<bool, scenario::fate_names.size()>, scenario::max_tasks> fates;
    std::array<bool, 2> cuts;
  };

  template <class Enum> static std::size_t index(Enum value) {
    return static_cast<std::size_t>(value);
  }

  /// It looks first, so that processes do not take the cache line from each other.
  static void set(bool& flag) {
    const std::atomic_ref shared(flag);
    if (!shared.load(std::memory_order_relaxed)) shared.store(true);
  }

  [[nodiscard]] Flags& flags() const { return *region_.as<Flags>(); }

  support::Region region_{sizeof(Flags), support::Sharing::with_children};
};

} // namespace ctlpool::check
