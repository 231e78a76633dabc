#include "engine/cached/time/witness.hpp"

#include <algorithm>
#include <deque>
#include <random>

namespace ctlpool::engine::cached {

void Witness::restart() {
  moments_.assign(1, {});
  uptime_ = 0;
  facts_.clear();
  deadlines_.clear();
}

Witness::Fact Witness::fact_of(const Term& term) const {
  Fact fact{{}, term.constant};
  for (const TimeVariable variable : EachTime{term.variables()})
    fact.factors.emplace_back(serial_of_[variable], term.factors[variable]);
  return fact;
}

void Witness::add_deadline(const Term& term) {
  deadlines_.emplace_back(fact_of(term), term.divisor);
}

void Witness::add_reading(TimeVariable variable, bool is_shown) {
  serial_of_[variable] = moments_.size();
  moments_.push_back({.is_reading = true, .is_shown = is_shown});
  if (uptime_ > 0) add_deadline(Term::of(uptime_));
  for (auto& [fact, divisor] : deadlines_) {
    fact.factors.emplace_back(serial_of_[variable], -divisor);
    facts_.push_back(std::move(fact));
  }
  deadlines_.clear();
  add_deadline(Term::of_variable(variable));
}

void Witness::add_settable_reading(TimeVariable variable) {
  serial_of_[variable] = moments_.size();
  moments_.push_back({.is_reading = true, .is_shown = true});
}

void Witness::add_derived(TimeVariable variable, TimeVariable base, Nanoseconds grain) {
  moments_.push_back({serial_of_[base], grain});
  serial_of_[variable] = moments_.size() - 1;
}

/// Fixes the moments in order. Each has a range, which shrinks to what the facts still allow.
class Witness::Attempt {
public:
  using Uses = std::vector<std::vector<const Fact*>>;

  Attempt(const std::vector<Moment>& moments, const Uses& uses, std::int64_t& effort)
      : moments_(moments), uses_(uses), effort_(effort) {
    for (const Moment& moment : moments)
      ranges_.push_back({moment.is_reading ? 0 : -longest_time, longest_time});
    ranges_[0] = {0, 0};
    for (Serial serial = 0; serial < moments.size(); ++serial) changed_.push_back(serial);
  }

  /// `pick(least)` proposes a value for a reading.
  template <class Pick> bool run(Pick pick) {
    for (Serial serial = 0; serial < moments_.size(); ++serial) {
      const auto [least, most] = ranges_[serial];
      const Int128 wanted = moments_[serial].is_reading ? pick(least) : least;
      const Int128 value = std::clamp(wanted, least, most);
      if (serial != 0 && !narrow(serial, {value, moments_[serial].is_reading ? value : most}))
        return false;
      if (!settle() || !narrow(serial, {ranges_[serial].least, ranges_[serial].least}) || !settle())
        return false;
    }
    return true;
  }

  [[nodiscard]] Nanoseconds value_of(Serial serial) const {
    return static_cast<Nanoseconds>(ranges_[serial].least);
  }

private:
  struct Range {
    Int128 least;
    Int128 most;
    bool operator==(const Range&) const = default;
  };

  bool narrow(Serial serial, Range limits) {
    Range range{std::max(limits.least, ranges_[serial].least),
                std::min(limits.most, ranges_[serial].most)};
    const Moment& moment = moments_[serial];
    if (const Range base = ranges_[moment.base]; base.least == base.most)
      range = {base.least - round_down(base.least - range.least, moment.grain),
               base.least + round_down(range.most - base.least, moment.grain)};
    if (range != ranges_[serial]) changed_.push_back(serial);
    ranges_[serial] = range;
    return range.least <= range.most;
  }

  [[nodiscard]] Int128 least_product(Serial serial, Int128 factor) const {
    return factor * (factor > 0 ? ranges_[serial].least : ranges_[serial].most);
  }

  bool apply(const Fact& fact) {
    Int128 least = fact.constant;
    for (const auto& [serial, factor] : fact.factors) least += least_product(serial, factor);
    return std::ranges::all_of(fact.factors, [&](const auto& part) {
      const auto& [serial, factor] = part;
      const Int128 room = least_product(serial, factor) - least;
      return narrow(serial, factor > 0 ? Range{-longest_time, floor_quotient(room, factor)}
                                       : Range{-floor_quotient(room, -factor), longest_time});
    });
  }

  bool settle() {
    // Facts that contradict each other push the ranges a little at a time.
    auto patience = static_cast<std::int64_t>(moments_.size() * moments_.size()) + 1000;
    for (; !changed_.empty(); changed_.pop_front()) {
      --effort_;
      if (--patience < 0) return false;
      for (const Fact* fact : uses_[changed_.front()]) {
        if (!apply(*fact)) return false;
      }
    }
    return true;
  }

  const std::vector<Moment>& moments_;
  const Uses& uses_;
  std::int64_t& effort_;
  std::vector<Range> ranges_;
  std::deque<Serial> changed_;
};

std::optional<std::vector<Nanoseconds>> Witness::find_readings(std::int64_t effort) const {
  constexpr Nanoseconds second = 1'000'000'000;
  Attempt::Uses uses(moments_.size());
  for (const Fact& fact : facts_) {
    for (const auto& [serial, factor] : fact.factors) uses[serial].push_back(&fact);
  }
  // The earliest times usually do. The rest depends on where readings fall within their second.
  std::mt19937_64 random; // with its default seed, so that a trace is the same each time
  bool is_first = true;
  const auto pick = [&](Int128 least) {
    if (is_first || random() % 2 == 0) return least;
    const Int128 some = random() % (std::uint64_t{1} << (random() % 36));
    return random() % 2 == 0 ? least + some : round_down(least, second) + second - some;
  };
  for (; effort > 0; is_first = false) {
    Attempt attempt(moments_, uses, effort);
    --effort;
    if (!attempt.run(pick)) continue;
    std::vector<Nanoseconds> readings;
    for (Serial serial = 0; serial < moments_.size(); ++serial) {
      if (moments_[serial].is_shown) readings.push_back(attempt.value_of(serial));
    }
    return readings;
  }
  return std::nullopt;
}

} // namespace ctlpool::engine::cached
