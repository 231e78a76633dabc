#include <fmt/format.h>

#include "properties/litmus/test.hpp"

namespace ctlpool::litmus {
namespace {

constexpr std::array kind_names{"end",       "load",  "store",    "add",   "count", "exchange",
                                "cas",       "fence", "read",     "write", "free",  "await",
                                "spin_lock", "poll",  "poll_two", "lock",  "unlock"};
constexpr std::array order_names{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::array place_names{"x", "y", "z", "heap"};

std::string describe(const Instruction& instruction) {
  const Kind kind = instruction.kind;
  std::vector<std::string> words;
  if (kind != FENCE && kind < LOCK) words.emplace_back(place_names.at(instruction.place));
  if (kind == COMPARE_EXCHANGE) words.push_back(std::to_string(instruction.expected));
  if (kind != LOAD && kind != FENCE && kind != READ && kind != FREE && kind < LOCK)
    words.push_back(std::to_string(instruction.value));
  if (kind < READ || (kind > FREE && kind < LOCK))
    words.emplace_back(order_names.at(instruction.order));
  if (kind == COMPARE_EXCHANGE) words.emplace_back(order_names.at(instruction.failure_order));
  return fmt::format("{}{}({})",
                     instruction.needs == ALWAYS ? "" : fmt::format("if {}: ", instruction.needs),
                     kind_names.at(kind), fmt::join(words, ", "));
}

} // namespace

std::string describe(const Test& test) {
  std::string text;
  for (std::size_t thread = 0; thread < test.threads.size(); ++thread) {
    text += thread == 0 ? "main:" : fmt::format("thread-{}:", thread);
    for (const Instruction& instruction : test.threads[thread])
      text += " " + describe(instruction) + ";";
    text += '\n';
  }
  return text;
}

std::string describe(const Test& test, const Outcome& outcome) {
  std::string text;
  for (const Script& script : test.threads) {
    for (const Instruction& instruction : script) {
      if (const int result = outcome.at(instruction.result); result != 0)
        text += fmt::format("{} ", result - 1);
    }
    text += "| ";
  }
  for (int place = 0; place < PLACES; ++place) {
    if (const int value = outcome.at(MOST_RESULTS + place); value != 0)
      text += fmt::format(" {}={}", place_names.at(place), value - 1);
  }
  return text;
}

} // namespace ctlpool::litmus
