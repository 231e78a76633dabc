#include "properties/programs/shrinks.hpp"

#include <algorithm>

#include "properties/programs/interpreter.hpp"
#include "properties/programs/scripts.hpp"

namespace ctlpool::oracle {
namespace {

std::size_t length_of(Program program) {
  std::size_t length = program.threads.size();
  for (const Script* script : scripts_in(program)) length += script->size();
  return length;
}

/// Any one or two statements go, such as a lock and its unlock, or one gives way to its parts.
std::vector<Script> cuts_of(const Script& script) {
  std::vector<Script> cuts;
  for (int place = 0; place < std::ssize(script); ++place) {
    Script without = script;
    without.erase(without.begin() + place);
    cuts.push_back(without);
    for (int second = place; second < std::ssize(without); ++second) {
      Script& cut = cuts.emplace_back(without);
      cut.erase(cut.begin() + second);
    }
    for (const Script* part : {&script[place].first, &script[place].second}) {
      if (part->empty()) continue;
      Script& cut = cuts.emplace_back(without);
      cut.insert(cut.begin() + place, part->begin(), part->end());
    }
  }
  return cuts;
}

std::vector<Program> simpler_than(Program program) {
  std::vector<Program> simpler;
  for (int thread = 0; thread < std::ssize(program.threads); ++thread) {
    std::vector<Script>& threads = simpler.emplace_back(program).threads;
    threads.erase(threads.begin() + thread);
  }
  for (Script* script : scripts_in(program)) {
    // The swaps keep each nested script where it is.
    for (Script& cut : cuts_of(*script)) {
      script->swap(cut);
      simpler.push_back(program);
      script->swap(cut);
    }
  }
  for (unsigned bit = 1; bit <= program.observed; bit *= 2) {
    if ((program.observed & bit) != 0) simpler.emplace_back(program).observed &= ~bit;
  }
  if (program.main_takes_part) simpler.emplace_back(program).main_takes_part = false;
  if (program.spurious_wakeups != 0) simpler.emplace_back(program).spurious_wakeups = 0;
  return simpler;
}

} // namespace

std::vector<Case> shrinks_of(const Program& program, Route route) {
  std::vector<Program> simpler = simpler_than(program);
  std::ranges::sort(simpler, {}, length_of);
  std::vector<Case> cases;
  for (Program& candidate : simpler) {
    if (std::optional<Verdict> verdict = interpret(candidate, route))
      cases.push_back({std::move(candidate), std::move(*verdict)});
  }
  return cases;
}

} // namespace ctlpool::oracle
