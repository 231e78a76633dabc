#include "engine/cached/time/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace ctlpool::engine::cached {
namespace {

using BalancedFactors = std::array<Int128, most_time_variables>;

/// An upper bound on the sum of factor * variable, by the best way to split it into differences.
// NOLINTNEXTLINE(misc-no-recursion): each call removes a variable
Int128 highest_sum(const Zone& zone, BalancedFactors& factors, TimeVariables among) {
  std::optional<Int128> best;
  for (const TimeVariable x : EachTime{among}) {
    if (factors[x] <= 0) continue;
    for (const TimeVariable y : EachTime{among}) {
      if (factors[y] >= 0) continue;
      const Int128 share = std::min(factors[x], -factors[y]);
      factors[x] -= share;
      factors[y] += share;
      const Int128 sum =
          share * std::min(zone.bound(x, y), longest_time) + highest_sum(zone, factors, among);
      factors[x] += share;
      factors[y] -= share;
      best = std::min(best.value_or(sum), sum);
    }
    break;
  }
  return best.value_or(0);
}

bool zone_implies(const Zone& zone, const Term& term) {
  const TimeVariables among = term.variables() | only_time(time_origin);
  BalancedFactors factors{};
  for (const TimeVariable variable : EachTime{among})
    factors[variable] = term.balanced_factor(variable);
  return highest_sum(zone, factors, among) + term.constant <= 0;
}

} // namespace

Word Timeline::hash(TimeVariables held) const {
  static const Word of_nothing = Zone().hash(0);
  held = known().close_calls.with_witnesses(held);
  Word hash = known().wide.hash(held) - of_nothing + known().close_calls.hash(held) +
              static_cast<Word>(known().stretched_run);
  for (const Term& answer : known().answers)
    hash += (answer.variables() & ~held) == 0 ? answer.hash() : 0;
  return hash;
}

Timeline::Knowledge& Timeline::edit() {
  if (!std::exchange(is_saved_, true)) {
    undo_.save(depth_);
    if (++depth_ == history_.size()) history_.emplace_back();
    history_[depth_] = history_[depth_ - 1];
    derivations_.resize(known().derivation_count);
  }
  return history_[depth_];
}

// A variable that is not part of the state must have no say in what follows.
void Timeline::begin(TimeVariables held, TimeSite site) {
  site_ = site;
  is_saved_ = false;
  held = known().close_calls.with_witnesses(held);
  if ((variables() & ~held) == 0) return;
  Knowledge& knowledge = edit();
  knowledge.exact.keep_only(held);
  knowledge.wide.keep_only(held);
  knowledge.close_calls.keep_only(held);
  std::erase_if(knowledge.answers,
                [&](const Term& answer) { return (answer.variables() & ~held) != 0; });
}

TimeVariable Timeline::free_variable() {
  const TimeVariable variable = std::countr_one(known().exact.variables());
  if (variable == most_time_variables)
    execution_.reach_limit("the limit of 30 readings of the clock that are held at once");
  return variable;
}

TimeVariable Timeline::add_derived(TimeVariable base, Nanoseconds grain) {
  const TimeVariable variable = free_variable();
  edit().exact.add(variable, site_, base, grain);
  edit().wide.add(variable, site_, base, grain);
  if (keeps_witness()) witness_.add_derived(variable, base, grain);
  return variable;
}

// Grains can show only now that a run was impossible. It goes on, and will find no witness.
void Timeline::constrain(TimeVariable x, TimeVariable y, Int128 bound) {
  Knowledge& knowledge = edit();
  knowledge.exact.constrain(x, y, bound, &derivations_);
  knowledge.derivation_count = derivations_.size();
  knowledge.wide.constrain(x, y, bound);
}

/// Adds to the zones what follows from `term <= 0`. A sleep until a time, for one, ends at
/// `start + deadline - earlier reading`. That is no difference, but it is at least `deadline`.
void Timeline::narrow(const Term& term, Keeps keeps) {
  const EachTime all{term.variables() | only_time(time_origin)};
  for (const TimeVariable x : all) {
    for (const TimeVariable y : all) {
      const Int128 share = std::min(term.balanced_factor(x), -term.balanced_factor(y));
      if (share <= 0 || !is_certain(difference_of(x, y).scaled(share) - term.without_constant()))
        continue;
      const Int128 bound =
          round_down(floor_quotient(-term.constant, share), known().exact.grain(x, y));
      constrain(x, y, bound);
      if (keeps == Keeps::in_the_state && bound > -longest_time && bound < longest_time)
        keep_in_state(x, y, static_cast<Nanoseconds>(bound));
      if (y != present_time) rely_on(difference_of(x, y) - Term::of(bound));
    }
  }
  widen();
}

/// Keeps x - y <= bound, and that the present is no earlier, for when y is gone.
void Timeline::keep_in_state(TimeVariable x, TimeVariable y, Nanoseconds bound) {
  const Zone& exact = known().exact;
  thresholds_.learn(bound, exact.sites(x, y));
  const Nanoseconds lead = std::max<Nanoseconds>(exact.bound(y, present_time), 0);
  if (lead == Zone::unbounded || (bound + lead >= 0 && exact.bound(x, present_time) <= 0)) return;
  thresholds_.learn(bound + lead, exact.sites(x, present_time));
  is_certain(difference_of(x, present_time) - Term::of(bound + lead));
}

void Timeline::widen() {
  Zone& wide = edit().wide;
  wide.widen([&](TimeVariable x, TimeVariable y) {
    const Nanoseconds bound = wide.bound(x, y);
    if (thresholds_.keeps_durations() && x != time_origin && y != time_origin) return bound;
    const Nanoseconds loose = thresholds_.loosen(bound, wide.sites(x, y));
    const bool keeps_order = x == time_origin || wide.site(y) == site_of_present;
    return keeps_order && bound <= 0 ? std::min<Nanoseconds>(loose, 0) : loose;
  });
}

Term Timeline::read(bool is_shown) {
  const TimeVariable variable = free_variable();
  const TimeSite site = is_shown ? site_ : site_of_present;
  Knowledge& knowledge = edit();
  knowledge.exact.read_present(variable, site, &derivations_);
  knowledge.derivation_count = derivations_.size();
  knowledge.wide.read_present(variable, site);
  if (keeps_witness()) witness_.add_reading(variable, is_shown);
  return Term::of_variable(variable);
}

Term Timeline::read_settable() {
  const TimeVariable variable = free_variable();
  edit().exact.add(variable, site_, time_origin, 1);
  edit().wide.add(variable, site_, time_origin, 1);
  constrain(time_origin, variable, 0);
  if (keeps_witness()) witness_.add_settable_reading(variable);
  return Term::of_variable(variable);
}

Nanoseconds Timeline::horizon_for(const Term& term) const {
  constexpr Nanoseconds longest_uptime = one_day * 365 * 30;
  return std::max({term.is_absolute() ? longest_uptime : 0, longest_run_, known().stretched_run});
}

void Timeline::pass(const Term& deadline) {
  if (keeps_witness()) witness_.add_deadline(deadline);
  narrow((deadline - Term::of_variable(present_time)).numerator(), Keeps::if_needed);
  for (const TimeVariable x : EachTime{variables()}) {
    if (known().exact.site(x) != site_of_present &&
        known().exact.bound(x, present_time) < known().wide.bound(x, present_time))
      thresholds_.note_shortened_sleep();
    // A power of two gives a loop of long sleeps few states.
    const Nanoseconds waited = -std::min<Nanoseconds>(known().exact.bound(x, present_time), 0);
    if (2 * waited > std::max(longest_run_, known().stretched_run))
      edit().stretched_run =
          static_cast<Nanoseconds>(std::min<Word>(std::bit_ceil<Word>(2 * waited), longest_time));
  }
}

/// Whether the program's readings could make the term as large as one likes.
bool Timeline::grows_with_time(const Term& term) const {
  const EachTime all{term.variables()};
  for (const TimeVariable x : all) {
    bool is_free = term.factors[x] > 0 && known().exact.site(x) != site_of_present;
    for (const TimeVariable y : all)
      is_free &= term.factors[y] >= 0 || known().exact.bound(x, y) == Zone::unbounded;
    if (is_free) return !term.is_absolute();
  }
  return false;
}

/// The bounds from which the exact zone knows that the term is at most 0.
Derivations Timeline::reasons_for(const Term& term) const {
  std::vector<std::uint32_t> open;
  const EachTime all{term.variables() | only_time(time_origin)};
  for (const TimeVariable x : all) {
    for (const TimeVariable y : all) {
      if (term.balanced_factor(x) > 0 && term.balanced_factor(y) < 0)
        open.push_back(known().exact.derivation(x, y));
    }
  }
  Derivations reasons;
  for (std::unordered_set<std::uint32_t> seen{0}; !open.empty();) {
    const std::uint32_t index = open.back();
    open.pop_back();
    if (!seen.insert(index).second) continue;
    const Derivation& step = reasons.emplace_back(derivations_[index]);
    open.insert(open.end(), {step.left, step.middle, step.right});
  }
  return reasons;
}

/// Whether only the exact zone knows that the term is at most 0, in a search that this concerns.
bool Timeline::is_lost_by_widening(const Term& term) const {
  return !execution_.mode().unreduced && !is_stale() && zone_implies(known().exact, term) &&
         !zone_implies(known().wide, term);
}

bool Timeline::is_certain(const Term& term) {
  if (is_lost_by_widening(term)) thresholds_.learn_reasons(reasons_for(term));
  const auto implies = [&](const Term& earlier) {
    return earlier.factors == term.factors && earlier.constant >= term.constant;
  };
  return zone_implies(known().exact, term) || std::ranges::any_of(known().answers, implies);
}

/// The run may go on from the wide zone instead of learning. If it then meets a fault, it learns
/// while its schedule is recorded.
bool Timeline::overlooks(const Term& term) {
  constexpr int most_on_a_path = 64; // a loop that counts its rounds would never end
  if (!is_lost_by_widening(term) || execution_.mode().record != nullptr ||
      !thresholds_.overlook(reasons_for(term)))
    return false;
  Knowledge& knowledge = edit();
  knowledge.exact = knowledge.wide;
  if (++knowledge.overlooked > most_on_a_path) thresholds_.stop_overlooking();
  return true;
}

/// Where two variables of a long sum are a fixed time apart, one can stand for both.
Term Timeline::simplified(Term term) {
  const EachTime all{term.variables()};
  for (const TimeVariable x : all) {
    for (const TimeVariable y : all) {
      if (term.as_difference() || term.factors[x] <= 0 || term.factors[y] >= 0) continue;
      const Nanoseconds most = known().exact.bound(x, y);
      const Term excess = difference_of(x, y) - Term::of(most);
      if (most == -known().exact.bound(y, x) && is_certain(excess) && is_certain(-excess))
        term = term - excess.scaled(std::min(term.factors[x], -term.factors[y]), term.divisor);
    }
  }
  return term;
}

void Timeline::rely_on(const Term& term) {
  if (keeps_witness()) witness_.add_fact(term);
}

void Timeline::assume(const Term& term, Keeps keeps) {
  narrow(term, keeps);
  if (term.as_difference()) return;
  edit().answers.push_back(term);
  rely_on(term);
}

// The state keeps each answer for as long as it keeps the variables. Or a loop that asks again and
// again might seem to have a way out.
bool Timeline::decide(const Term& term) {
  const Term yes = simplified(term).numerator();
  const Term no = opposite_of(yes);
  if (no.is_unknown)
    execution_.reach_limit("a comparison of a number that comes from the clock by a calculation "
                           "that the checker cannot follow");
  std::optional<bool> true_answer;
  for (const Term* answer : {&yes, &no}) {
    if (overlooks(*answer)) true_answer = answer == &yes;
    if (is_certain(*answer)) return answer == &yes;
  }
  const bool answer = execution_.choose(2) == 0;
  // Another path to this state may have slept for too long to get this answer, so a loop must not
  // count on it.
  const bool is_doubtful = doubts_haste_ && thresholds_.shortens_sleeps() &&
                           grows_with_time(answer ? yes : no) &&
                           !grows_with_time(answer ? no : yes);
  if (is_doubtful || true_answer == !answer) execution_.note_luck();
  assume(answer ? yes : no, Keeps::in_the_state);
  return answer;
}

std::optional<Int128> Timeline::settle(const Term& term) {
  constexpr Int128 few = 3;
  const std::optional<Term::Difference> part = term.as_difference();
  if (!part) return std::nullopt;
  Int128 value = floor_quotient(
      term.constant - Int128{part->factor} * known().exact.bound(part->y, part->x), term.divisor);
  if (!is_certain((term - Term::of(value + few)).numerator()) ||
      !is_certain((Term::of(value) - term).numerator()))
    return std::nullopt;
  while (!decide(term - Term::of(value))) ++value;
  return value;
}

bool Timeline::decide_close_call(const CloseCall& call) {
  const auto is_sure = [this](const Term& term) { return is_certain(term); };
  if (const auto answer = known().close_calls.answer_to(call, is_sure)) return *answer;
  const bool is_less = execution_.choose(2) == 0;
  edit().close_calls.add(call, is_less, is_sure);
  return is_less;
}

/// Differences within the term that are whole numbers because of their grain.
Term Timeline::whole_part(const Term& term) const {
  Term whole;
  std::array<std::int64_t, most_time_variables> left = term.factors;
  for (const TimeVariable y : EachTime{term.variables() | only_time(time_origin)}) {
    for (const TimeVariable x : EachTime{term.variables()}) {
      if (left[x] == 0 || (y != time_origin && left[x] != -left[y]) ||
          Int128{left[x]} * known().exact.grain(x, y) % term.divisor != 0)
        continue;
      whole = whole + difference_of(x, y).scaled(left[x], term.divisor);
      left[x] = left[y] = 0;
    }
  }
  return whole;
}

// floor((sum + offset) / grain) is (rounded - base) / grain. The base is a variable that the sum
// subtracts, or else the origin, and `rounded` is a new one, a multiple of the grain away from it.
Term Timeline::floor(const Term& term) {
  const Term simple = simplified(term);
  const Term whole = whole_part(simple);
  const Term rest = simple - whole;
  if (rest.is_unknown) return rest;
  if (rest.is_constant()) return whole + Term::of(floor_quotient(rest.constant, rest.divisor));
  std::int64_t factor = 0;
  TimeVariable base = time_origin;
  for (const TimeVariable variable : EachTime{rest.variables()}) {
    factor = std::gcd(factor, rest.factors[variable]);
    if (rest.factors[variable] < 0 && rest.balanced_factor(time_origin) >= 0) base = variable;
  }
  if (rest.divisor % factor != 0) return Term::unknown();
  const Nanoseconds grain = rest.divisor / factor;
  const Int128 shift = floor_quotient(rest.constant, factor);
  const Term multiple = difference_of(add_derived(base, grain), base);
  const Term remainder =
      rest.without_constant().scaled(grain) + Term::of(shift - round_down(shift, grain)) - multiple;
  if (remainder.is_unknown) return remainder;
  assume(-remainder, Keeps::if_needed);
  assume(remainder - Term::of(grain - 1), Keeps::if_needed);
  return whole + multiple.scaled(1, grain) + Term::of(floor_quotient(shift, grain));
}

TimeVariable Timeline::move(TimeVariable variable, Nanoseconds step) {
  const TimeVariable moved = add_derived(variable, std::abs(step));
  const Term error = difference_of(moved, variable) - Term::of(step);
  assume(error, Keeps::if_needed);
  assume(-error, Keeps::if_needed);
  return moved;
}

TimeVariable Timeline::blur(TimeVariable variable, Nanoseconds distance) {
  const TimeVariable blurred = add_derived(variable, 1);
  assume(difference_of(blurred, variable) - Term::of(distance), Keeps::if_needed);
  assume(difference_of(variable, blurred) - Term::of(distance), Keeps::if_needed);
  return blurred;
}

} // namespace ctlpool::engine::cached
