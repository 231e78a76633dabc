#include "properties/sweep/progress.hpp"

#include <fmt/format.h>

#include "support/numbers.hpp"

namespace ctlpool::sweep {
namespace {

std::string rounded_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

} // namespace

void Progress::expect(int size, std::uint64_t scenarios) { by_size_[size].due += scenarios; }

void Progress::finish(const run::Tally& batch, double seconds) {
  Share& share = by_size_[batch.size];
  share.done += batch.passed + batch.violated + batch.incomplete;
  share.seconds += seconds;
  violated_ += batch.violated;
}

std::string Progress::text() const {
  Share all;
  int size_now = 0;
  double pace = 0; // seconds a scenario, at the largest size so far
  bool is_sampled = false;
  double seconds_left = 0;
  for (const auto& [size, share] : by_size_) {
    if (all.done == all.due) size_now = size;
    is_sampled = share.done > 0;
    if (is_sampled) pace = share.seconds / static_cast<double>(share.done);
    seconds_left += pace * static_cast<double>(share.due - share.done) / jobs_;
    all.due += share.due;
    all.done += share.done;
  }
  std::string text =
      fmt::format("size {}: {} of {} scenarios, {} failed", size_now, support::grouped(all.done),
                  support::grouped(all.due), support::grouped(violated_));
  if (all.done == 0) return text;
  // Larger scenarios take longer, by a factor that only their own results can tell.
  return text +
         fmt::format(", {} {} left", is_sampled ? "about" : "over", rounded_time(seconds_left));
}

} // namespace ctlpool::sweep
