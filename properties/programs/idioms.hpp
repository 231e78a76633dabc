#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "properties/programs/program.hpp"

namespace ctlpool::oracle {

/// RapidCheck gives the seed. The draws are too many to make through it, and are never shrunk.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class Items> auto& one_of(Items& items) { return items[below(items.size())]; }

private:
  std::mt19937_64 random_;
};

/// Statements that belong together, and the scripts that they are meant for.
struct Idiom {
  Script one{};
  Script other{}; // for a second thread
  Script before{};
  Script after{};
};

/// Draws on a few kinds of idiom and a few cells, so that statements of one kind meet.
class Idioms {
public:
  Idioms(Dice& dice, Route route);

  Idiom any();
  /// A statement or two that synchronise with nothing.
  Script access();
  /// Whether a spurious wake-up would stand in for what some idiom aims at.
  [[nodiscard]] bool needs_notifications() const;

private:
  int cell() { return dice_.below(cells_); }
  int reg() { return dice_.one_in(4) ? 1 : 0; }
  int value() { return dice_.below(3); }
  Statement test(Action action, int reg, Script first = {}, Script second = {});
  Statement access_to(int cell);
  Statement atomic_on(int cell);
  Script body(int cell);
  Script use_of_block();

  Idiom atomics();
  Idiom decision();
  Idiom flag();
  Idiom traceless_access();
  Idiom crossed_flags();
  Idiom rare_value();
  Idiom counter();
  Idiom critical_section();
  Idiom attempt();
  Idiom failed_attempt();
  Idiom spin_lock();
  Idiom condition();
  Idiom late_waiter();
  Idiom bare_notification();
  Idiom blinking_flag();
  Idiom handed_block();
  Idiom chosen_block();
  Idiom shelved_block();
  Idiom common_block();
  Idiom returned_block();
  Idiom visit();
  Idiom late_look();
  Idiom brief_child();
  Idiom child();

  Dice& dice_;
  int cells_;
  std::vector<Idiom (Idioms::*)()> kinds_;
};

} // namespace ctlpool::oracle
