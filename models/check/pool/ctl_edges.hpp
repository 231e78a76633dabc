#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <span>
#include <utility>

#include "ctlpool/ctl.hpp"
#include "support/region.hpp"

namespace ctlpool::check {

/// Every change of ctl that any run has made, in this process or in one that it forked.
class CtlEdges {
public:
  void add(Ctl from, Ctl to) {
    const std::uint64_t edge =
        std::uint64_t{static_cast<std::uint32_t>(from)} << 32U | static_cast<std::uint32_t>(to);
    const std::size_t home = edge * 0x9e3779b97f4a7c15 >> 32U;
    for (std::size_t probe = 0; probe < capacity; ++probe) {
      std::atomic_ref slot(slots()[(home + probe) % capacity]);
      std::uint64_t found = slot.load(std::memory_order_relaxed);
      if (found == 0 && slot.compare_exchange_strong(found, edge)) return;
      if (found == edge) return;
    }
  }

  [[nodiscard]] std::set<std::pair<Ctl, Ctl>> all() const {
    std::set<std::pair<Ctl, Ctl>> edges;
    for (const std::uint64_t edge : slots()) {
      if (edge != 0)
        edges.emplace(Ctl{static_cast<std::int32_t>(edge >> 32U)},
                      Ctl{static_cast<std::int32_t>(edge)});
    }
    return edges;
  }

private:
  static constexpr std::size_t capacity = 512; // 32 workers have fewer than 300 legal edges

  [[nodiscard]] std::span<std::uint64_t> slots() const {
    return {region_.as<std::uint64_t>(), capacity};
  }

  support::Region region_{capacity * sizeof(std::uint64_t), support::Sharing::with_children};
};

} // namespace ctlpool::check
