#include "engine/cached/search/traps.hpp"

#include <algorithm>
#include <ranges>

namespace ctlpool::engine::cached {

// All that was added since the component's first state was opened starts in the component, so it
// is at the end of each list.
std::optional<std::uint32_t> Traps::close(std::uint32_t first, std::uint32_t end) {
  auto own_edges = edges_.end();
  while (own_edges != edges_.begin() && std::prev(own_edges)->second >= first) --own_edges;
  const auto has_way_out = [&] { return !ways_out_.empty() && ways_out_.back() >= first; };
  if (end == first + 1) { // as most are
    const bool is_free = has_way_out();
    while (has_way_out()) ways_out_.pop_back();
    edges_.erase(own_edges, edges_.end());
    return is_free ? std::nullopt : std::optional(first);
  }

  std::sort(own_edges, edges_.end());
  std::vector<bool> is_free(end - first);
  while (has_way_out()) {
    const std::uint32_t state = ways_out_.back();
    ways_out_.pop_back();
    if (is_free[state - first]) continue;
    is_free[state - first] = true;
    for (auto edge = std::lower_bound(own_edges, edges_.end(), std::pair(state, 0U));
         edge != edges_.end() && edge->first == state; ++edge)
      ways_out_.push_back(edge->second);
  }
  edges_.erase(own_edges, edges_.end());
  const auto trapped = std::ranges::find(is_free, false);
  if (trapped == is_free.end()) return std::nullopt;
  return first + static_cast<std::uint32_t>(trapped - is_free.begin());
}

} // namespace ctlpool::engine::cached
