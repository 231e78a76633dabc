#pragma once

#include <array>
#include <functional>
#include <limits>
#include <vector>

#include "engine/cached/time/variables.hpp"

namespace ctlpool::engine::cached {

/// Stands for the place in the program that made a variable, or for a pair of such places.
using TimeSite = std::uint32_t;
inline constexpr TimeSite site_of_origin = 0;
inline constexpr TimeSite site_of_present = 1;

/// One bound of a zone, and the indices of the bounds that it follows from. Index 0 is none.
struct Derivation {
  Nanoseconds bound = 0;
  TimeSite sites = 0;
  std::uint32_t left = 0;
  std::uint32_t right = 0;
  std::uint32_t middle = 0;
};
using Derivations = std::vector<Derivation>;

/// A set of values for the time variables: an upper bound on each difference x - y, kept as tight
/// as the others imply. This is the difference-bound matrix of timed automata. A difference may
/// also have a grain, of which it is a multiple.
///
/// With no grains a zone is exact. With them it may allow too much, but never too little.
class Zone {
public:
  static constexpr Nanoseconds unbounded = std::numeric_limits<Nanoseconds>::max();

  /// Has the origin, and the present at or after it.
  Zone();

  [[nodiscard]] TimeVariables variables() const { return variables_; }
  [[nodiscard]] Nanoseconds bound(TimeVariable x, TimeVariable y) const { return of(x, y).bound; }
  [[nodiscard]] Nanoseconds grain(TimeVariable x, TimeVariable y) const { return of(x, y).grain; }
  [[nodiscard]] std::uint32_t derivation(TimeVariable x, TimeVariable y) const {
    return of(x, y).derivation;
  }

  [[nodiscard]] TimeSite site(TimeVariable variable) const { return sites_[variable]; }
  [[nodiscard]] TimeSite sites(TimeVariable x, TimeVariable y) const;

  /// The new variable lies any multiple of `grain` away from `base`.
  void add(TimeVariable variable, TimeSite site, TimeVariable base, Nanoseconds grain);
  /// The new variable takes the present's value, and the present moves on.
  void read_present(TimeVariable variable, TimeSite site, Derivations* derivations = nullptr);
  /// Forgets the others, but not what they imply.
  void keep_only(TimeVariables kept) { variables_ &= kept | permanent_times; }

  /// Adds x - y <= bound, and notes in `derivations`, if any, what follows from it. False if that
  /// leaves no value.
  bool constrain(TimeVariable x, TimeVariable y, Int128 bound, Derivations* derivations = nullptr);
  /// Replaces each bound with `loosen(x, y)`, which is no lower.
  void widen(const std::function<Nanoseconds(TimeVariable, TimeVariable)>& loosen);

  /// Of all that the zone says about these variables.
  [[nodiscard]] std::uint64_t hash(TimeVariables among) const;

private:
  struct Difference {
    Nanoseconds bound = unbounded;
    Nanoseconds grain = 1; // 0 between a variable and itself
    std::uint32_t derivation = 0;
  };
  struct Constraint;

  [[nodiscard]] const Difference& of(TimeVariable x, TimeVariable y) const {
    return matrix_[x * size_ + y];
  }
  Difference& of(TimeVariable x, TimeVariable y) { return matrix_[x * size_ + y]; }
  void make_room(TimeVariable variable);
  void spread(const Constraint& constraint, Derivations* derivations,
              std::vector<Constraint>& to_round);

  TimeVariables variables_ = 0;
  std::array<TimeSite, most_time_variables> sites_{};
  int size_ = 0;
  std::vector<Difference> matrix_;
};

} // namespace ctlpool::engine::cached
