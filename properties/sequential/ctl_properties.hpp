#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ctlpool/ctl.hpp"
#include "properties/sequential/property.hpp"

namespace ctlpool::sequential {

/// A value of `ctl` as two plain numbers.
struct Unpacked {
  static constexpr int counts = 1 << 29;
  static constexpr std::array states{Ctl::running, Ctl::shutdown, Ctl::stop, Ctl::tidying,
                                     Ctl::terminated};

  /// Half of the counts lie at either end of the range, where a carry would show.
  static int pick_count() {
    const int kind = pick(4);
    return kind == 0 ? pick(3) : kind == 1 ? counts - 1 - pick(3) : pick(counts);
  }

  int rank = pick(states.size());
  int count = pick_count();

  [[nodiscard]] Ctl packed() const { return ctl_of(states.at(rank), count); }
};

inline void ctl_packs() {
  constexpr auto names =
      std::to_array<std::string_view>({"RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"});
  const Unpacked value;
  const Ctl c = value.packed();
  RC_ASSERT(worker_count_of(c) == value.count);
  RC_ASSERT(run_state_of(c) == Unpacked::states.at(value.rank));
  RC_ASSERT(run_state_name(c) == names.at(value.rank));
  // The same bits as in the JDK, whose states are -1 to 3 times 2^29.
  RC_ASSERT(static_cast<std::int32_t>(c) == (value.rank - 1) * Unpacked::counts + value.count);
}

inline void ctl_orders() {
  const Unpacked left;
  const Unpacked right;
  RC_ASSERT((left.packed() < right.packed()) ==
            (std::pair(left.rank, left.count) < std::pair(right.rank, right.count)));
  RC_ASSERT((left.packed() >= Unpacked::states.at(right.rank)) == (left.rank >= right.rank));
  RC_ASSERT(is_running(left.packed()) == (left.rank == 0));
}

inline void ctl_counts() {
  const Unpacked before;
  const Unpacked after{.rank = before.rank};
  RC_ASSERT(plus_workers(before.packed(), after.count - before.count) == after.packed());
}

} // namespace ctlpool::sequential
