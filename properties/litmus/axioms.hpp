#pragma once

#include <vector>

#include "properties/litmus/harness/instruction.h"

// RC11, as Lahav, Vafeiadis, Kang, Hur and Dreyer define it in "Repairing sequential consistency in
// C/C++11" (PLDI 2017). Release sequences are those of C++20, which only updates continue.
namespace ctlpool::litmus {

struct Event {
  enum class Type : char { read, write, fence };
  static constexpr int initial = -1;

  Type type;
  int thread; // or `initial`
  int place;
  int value;
  Order order;
  bool is_plain = false;
  bool frees = false;
  bool ends_an_update = false; // a write, whose read is the thread's event before it
  int source = 0;              // of a read
  int rank = 0;                // of a write, among those to its place
};

/// Each read comes after its source, and each thread's events are in order.
using Execution = std::vector<Event>;

struct Judgement {
  bool is_consistent;
  bool has_a_race;
};

Judgement judge(const Execution& execution);

} // namespace ctlpool::litmus
