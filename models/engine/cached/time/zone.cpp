#include "engine/cached/time/zone.hpp"

#include <algorithm>
#include <numeric>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

/// A bound that does not fit gives way to a looser one.
Nanoseconds as_bound(Int128 bound) {
  return bound > longest_time ? Zone::unbounded
                              : static_cast<Nanoseconds>(std::max<Int128>(bound, -longest_time));
}

Nanoseconds sum_of_bounds(Nanoseconds left, Nanoseconds right) {
  if (left == Zone::unbounded || right == Zone::unbounded) return Zone::unbounded;
  return as_bound(Int128{left} + right);
}

Nanoseconds rounded_bound(Nanoseconds bound, Nanoseconds grain) {
  return bound == Zone::unbounded ? bound : as_bound(round_down(bound, grain));
}

std::uint32_t note_derivation(Derivations* derivations, const Derivation& derivation) {
  if (derivations == nullptr) return 0;
  derivations->push_back(derivation);
  return static_cast<std::uint32_t>(derivations->size() - 1);
}

} // namespace

struct Zone::Constraint {
  TimeVariable x;
  TimeVariable y;
  Nanoseconds bound;
  std::uint32_t derivation;
};

Zone::Zone() {
  make_room(time_origin);
  add(present_time, site_of_present, time_origin, 1);
  of(time_origin, present_time).bound = 0;
}

TimeSite Zone::sites(TimeVariable x, TimeVariable y) const {
  return static_cast<TimeSite>(Hasher::of(site(x), site(y)));
}

void Zone::make_room(TimeVariable variable) {
  if (variable >= size_) {
    const int size = variable + 1;
    std::vector<Difference> larger(static_cast<std::size_t>(size) * size);
    for (const TimeVariable x : EachTime{variables_}) {
      for (const TimeVariable y : EachTime{variables_}) larger[x * size + y] = of(x, y);
    }
    matrix_ = std::move(larger);
    size_ = size;
  }
  of(variable, variable) = {.bound = 0, .grain = 0};
  variables_ |= only_time(variable);
}

void Zone::add(TimeVariable variable, TimeSite site, TimeVariable base, Nanoseconds grain) {
  sites_[variable] = site;
  const TimeVariables others = variables_;
  make_room(variable);
  for (const TimeVariable other : EachTime{others})
    of(variable, other) = of(other, variable) = {.grain = std::gcd(grain, of(base, other).grain)};
}

void Zone::read_present(TimeVariable variable, TimeSite site, Derivations* derivations) {
  const TimeVariables others = variables_;
  add(variable, site, present_time, 1);
  for (const TimeVariable other : EachTime{others}) {
    const Difference known = of(other, present_time);
    if (other == present_time || known.bound == unbounded) continue;
    of(other, variable).bound = known.bound;
    of(other, variable).derivation =
        note_derivation(derivations, {known.bound, sites(other, variable), known.derivation});
  }
  of(variable, present_time).bound = 0;
}

void Zone::spread(const Constraint& constraint, Derivations* derivations,
                  std::vector<Constraint>& to_round) {
  for (const TimeVariable x : EachTime{variables_}) {
    const Difference before = of(x, constraint.x);
    if (before.bound == unbounded) continue;
    for (const TimeVariable y : EachTime{variables_}) {
      const Difference after = of(constraint.y, y);
      const Nanoseconds bound =
          sum_of_bounds(sum_of_bounds(before.bound, constraint.bound), after.bound);
      Difference& difference = of(x, y);
      if (bound >= difference.bound || x == y) continue;
      difference.bound = bound;
      difference.derivation =
          note_derivation(derivations, {bound, sites(x, y), before.derivation, after.derivation,
                                        constraint.derivation});
      if (rounded_bound(bound, difference.grain) < bound)
        to_round.push_back({x, y, bound, difference.derivation});
    }
  }
}

bool Zone::constrain(TimeVariable x, TimeVariable y, Int128 bound, Derivations* derivations) {
  constexpr std::size_t most_roundings = 1000; // one may lead to another for a long time
  std::vector<Constraint> queue{{x, y, as_bound(bound), 0}};
  for (std::size_t index = 0; index < std::min(queue.size(), most_roundings); ++index) {
    Constraint next = queue[index];
    next.bound = rounded_bound(next.bound, grain(next.x, next.y));
    if (next.bound >= of(next.x, next.y).bound) continue;
    if (sum_of_bounds(next.bound, of(next.y, next.x).bound) < 0) return false;
    next.derivation =
        note_derivation(derivations, {next.bound, sites(next.x, next.y), next.derivation});
    spread(next, derivations, queue);
  }
  return true;
}

void Zone::widen(const std::function<Nanoseconds(TimeVariable, TimeVariable)>& loosen) {
  const EachTime all{variables_};
  for (const TimeVariable x : all) {
    for (const TimeVariable y : all) {
      if (x != y) of(x, y).bound = loosen(x, y);
    }
  }
  for (const TimeVariable via : all) { // Floyd and Warshall
    for (const TimeVariable x : all) {
      for (const TimeVariable y : all)
        of(x, y).bound = std::min(bound(x, y), sum_of_bounds(bound(x, via), bound(via, y)));
    }
  }
  for (const TimeVariable x : all) {
    for (const TimeVariable y : all) {
      if (grain(x, y) > 1) constrain(x, y, bound(x, y));
    }
  }
}

std::uint64_t Zone::hash(TimeVariables among) const {
  const EachTime all{variables_ & (among | permanent_times)};
  Hasher hasher;
  hasher.add(all.left);
  for (const TimeVariable x : all) {
    hasher.add(site(x));
    for (const TimeVariable y : all) hasher.add(Hasher::of(bound(x, y), grain(x, y)));
  }
  return hasher.value();
}

} // namespace ctlpool::engine::cached
