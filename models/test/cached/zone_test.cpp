// The arithmetic of time, against a list of all the values in a small range.

#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "engine/cached/time/witness.hpp"
#include "engine/cached/time/zone.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace engine::cached;

constexpr int latest = 6;
constexpr std::array<TimeVariable, 4> variables{time_origin, 2, 3, 4};
using Point = std::array<Nanoseconds, 5>; // by variable

/// RapidCheck prints the seed.
template <class Property> void check(Property property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  setenv("RC_PARAMS", "seed=20261 max_success=1000", 0);
  CPPUNIT_ASSERT(rc::check(property));
}

int any_between(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Two readings, and a third or a multiple of `grain` away from the origin or the first.
struct Moments {
  explicit Moments(Nanoseconds grain) {
    const TimeVariable base = variables.at(any_between(0, 1));
    for (const TimeVariable reading : {2, 3}) read(reading);
    if (grain == 0) {
      read(4);
    } else {
      zone.add(4, site_of_present, base, grain);
      witness.add_derived(4, base, grain);
    }
    for (Nanoseconds first = 0; first <= latest; ++first) {
      for (Nanoseconds second = first; second <= latest; ++second) {
        for (Nanoseconds third = 0; third <= latest; ++third) {
          const Point point{0, 0, first, second, third};
          if (grain == 0 ? third >= second : (third - point.at(base)) % grain == 0)
            points.push_back(point);
        }
      }
    }
    for (const TimeVariable variable : variables) {
      constrain(variable, time_origin, latest);
      constrain(time_origin, variable, 0);
    }
    for (int count = any_between(0, 5); count > 0; --count) {
      const int x = any_between(0, 3);
      constrain(variables.at(x), variables.at((x + any_between(1, 3)) % 4), any_between(-3, 4));
    }
  }

  void read(TimeVariable variable) {
    zone.read_present(variable, site_of_present);
    witness.add_reading(variable, true);
  }

  void constrain(TimeVariable x, TimeVariable y, int bound) {
    is_possible = is_possible && zone.constrain(x, y, bound);
    if (x != y) witness.add_fact(difference_of(x, y) - Term::of(bound));
    std::erase_if(points, [&](const Point& point) { return point.at(x) - point.at(y) > bound; });
  }

  template <class Visit> void for_each_highest_difference(Visit visit) const {
    for (const TimeVariable x : variables) {
      for (const TimeVariable y : variables) {
        Nanoseconds highest = -latest;
        for (const Point& point : points) highest = std::max(highest, point.at(x) - point.at(y));
        if (!points.empty()) visit(x, y, highest);
      }
    }
  }

  Zone zone;
  Witness witness;
  std::vector<Point> points;
  bool is_possible = true;
};

class ZoneTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(ZoneTest, is_exact_without_grains) {
  check([] {
    const Moments moments(0);
    RC_ASSERT(moments.is_possible == !moments.points.empty());
    moments.for_each_highest_difference([&](TimeVariable x, TimeVariable y, Nanoseconds highest) {
      RC_ASSERT(moments.zone.bound(x, y) == highest);
    });
  });
}

CPPUNIT_TEST_FIXTURE(ZoneTest, loses_no_value_to_a_grain) {
  check([] {
    const Moments moments(any_between(2, 4));
    RC_ASSERT(moments.is_possible || moments.points.empty());
    moments.for_each_highest_difference([&](TimeVariable x, TimeVariable y, Nanoseconds highest) {
      RC_ASSERT(moments.zone.bound(x, y) >= highest);
      RC_ASSERT(moments.zone.bound(x, y) % std::max<Nanoseconds>(moments.zone.grain(x, y), 1) == 0);
    });
  });
}

CPPUNIT_TEST_FIXTURE(ZoneTest, widens_no_further_than_a_threshold) {
  check([] {
    Moments moments(any_between(0, 4));
    const Nanoseconds threshold = any_between(-3, 3);
    const auto loosen = [threshold, before = moments.zone](TimeVariable x, TimeVariable y) {
      return x == y ? 0 : before.bound(x, y) <= threshold ? threshold : Zone::unbounded;
    };
    moments.zone.widen(loosen);
    moments.for_each_highest_difference([&](TimeVariable x, TimeVariable y, Nanoseconds highest) {
      RC_ASSERT(moments.zone.bound(x, y) >= highest);
      RC_ASSERT(moments.zone.bound(x, y) <= loosen(x, y));
    });
  });
}

CPPUNIT_TEST_FIXTURE(ZoneTest, a_witness_is_found_just_if_there_is_one) {
  check([] {
    Moments moments(0);
    const int bound = any_between(-2, 2);
    moments.witness.add_fact(difference_of(3, 2) - difference_of(4, 3) - Term::of(bound));
    std::erase_if(moments.points,
                  [&](const Point& at) { return 2 * at[3] - at[2] - at[4] > bound; });
    const auto readings = moments.witness.find_readings(/*effort=*/3000);
    RC_ASSERT(readings.has_value() == !moments.points.empty());
    if (!readings) return;
    const Point found{0, 0, readings->at(0), readings->at(1), readings->at(2)};
    RC_ASSERT(std::ranges::count(moments.points, found) == 1);
  });
}

CPPUNIT_TEST_FIXTURE(ZoneTest, terms_are_exact_or_unknown) {
  const Term time = Term::of_variable(2);
  CPPUNIT_ASSERT(Term::of_real(0.05, 15) == Term::of(1).scaled(1, 20));
  CPPUNIT_ASSERT(time.scaled(1, 1000).scaled(1000) - time == Term::of(0));
  CPPUNIT_ASSERT(time.scaled(1, 6) + time.scaled(1, 3) == time.scaled(-1, -2));
  CPPUNIT_ASSERT(time.scaled(Int128{1} << 40U).scaled(Int128{1} << 40U).is_unknown);
  CPPUNIT_ASSERT(time.scaled(1, 0).is_unknown);
}

} // namespace
} // namespace ctlpool::test
