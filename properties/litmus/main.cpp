#include <fmt/format.h>
#include <rapidcheck.h>

#include <iostream>
#include <map>

#include "engine/cached/cached.hpp"
#include "program/observer.hpp"
#include "properties/litmus/test.hpp"
#include "run/record.hpp"
#include "support/modules.hpp"

// The property that the cached engine and the axioms of RC11 agree on every generated litmus test.
// See docs/oracle.md.
namespace ctlpool::litmus {

[[maybe_unused]] void showValue(const Test& test, std::ostream& out) { out << describe(test); }

namespace {

/// Serves harness/run.c, and leaves the rest to the observer of users' programs.
class Host final : public engine::Observer {
public:
  Host(Test test, engine::Observer& inner) : scripts(std::move(test.threads)), inner_(inner) {
    for (Script& script : scripts) script.push_back({END, RELAXED, RELAXED, 0, 0, 0, ALWAYS, 0});
    active = this;
  }

  void begin_run(engine::Control& run, bool /*traced*/) override {
    control = &run;
    inner_.begin_run(run, false);
  }

  static inline Host* active = nullptr;
  std::vector<Script> scripts;
  engine::Control* control = nullptr;

private:
  engine::Observer& inner_;
};

class Checker {
public:
  Checker() {
    const support::Layout layout = support::Layout::of_this_program();
    spec_.folder = canonical(layout.source() / "models") / "../properties/litmus/harness";
    entry_ = support::load_module(program::build(spec_, layout), "ctlpool_program_main");
  }

  [[nodiscard]] engine::Exploration check(const Test& test) const {
    trace::Tracer tracer(false, {});
    program::ProgramObserver observer(spec_, tracer);
    Host host(test, observer);
    return engine::cached::explore(observer.program(entry_), host,
                                   {.time_limit_seconds = 60, .has_side_searches = false});
  }

private:
  program::Spec spec_{.folder = {},
                      .sources = {"run.c"},
                      .allocation_failures = support::AllocationFailures::never};
  void (*entry_)(void*);
};

/// The summary of a history of more than six stores may add outcomes, which a program's result does
/// not list. It must add no fault, and lose nothing.
bool may_be_summarised(const Test& test) {
  constexpr int fewest_stores = 6; // after the first value
  std::array<int, PLACES> stores{};
  for (const Script& script : test.threads) {
    for (const Instruction& instruction : script) {
      const Kind kind = instruction.kind;
      stores.at(instruction.place) += (kind >= STORE && kind < FENCE) || kind == SPIN_LOCK ? 1 : 0;
    }
  }
  return std::ranges::max(stores) >= fewest_stores;
}

/// Empty if they agree.
std::string difference(const Test& test, const Verdict& expected,
                       const engine::Exploration& found) {
  using enum engine::FaultKind;
  if (found.limit) return "the checker was stopped by " + found.limit->phrase;
  if (found.fault) {
    const engine::FaultKind kind = found.fault->kind;
    const bool can_happen = kind == data_race || kind == use_after_free
                                ? expected.can_race
                                : (kind == deadlock || kind == livelock) && expected.can_hang;
    return can_happen ? "" : "only the checker finds that " + found.fault->message;
  }
  if (expected.can_race) return "the checker misses a race";
  if (expected.can_hang) return "the checker misses a hang";
  const std::set<Outcome> outcomes(found.outcomes.begin(), found.outcomes.end());
  for (const Outcome& outcome : expected.outcomes) {
    if (!outcomes.contains(outcome)) return "the checker misses " + describe(test, outcome);
  }
  if (may_be_summarised(test)) return "";
  for (const Outcome& outcome : outcomes) {
    if (!expected.outcomes.contains(outcome))
      return "the checker invents " + describe(test, outcome);
  }
  return "";
}

rc::Gen<Test> any_test() {
  const auto seeds = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return rc::gen::shrink(rc::gen::noShrink(rc::gen::map(seeds, generate)), [](const Test& failed) {
    return rc::seq::fromContainer(smaller_than(failed));
  });
}

bool agree() {
  const Checker checker;
  return rc::check("the checker and the axioms of RC11 agree", [&] {
    const Test test = *any_test();
    const Verdict expected = judge(test);
    RC_TAG(expected.can_race || expected.can_hang ? "faulty" : "correct");
    if (const std::string wrong = difference(test, expected, checker.check(test)); !wrong.empty())
      RC_FAIL(wrong);
  });
}

/// For a comparison with another tool.
void print_tests(std::uint64_t count) {
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const Test test = generate(seed);
    const Verdict verdict = judge(test);
    fmt::print("{}{}{}", describe(test), verdict.can_race ? "races\n" : "",
               verdict.can_hang ? "hangs\n" : "");
    for (const Outcome& outcome : verdict.outcomes) fmt::print("  {}\n", describe(test, outcome));
    fmt::print("\n");
  }
}

} // namespace
} // namespace ctlpool::litmus

using ctlpool::litmus::Host;

extern "C" {

int ctlpool_litmus_threads() { return static_cast<int>(Host::active->scripts.size()); }

const Instruction* ctlpool_litmus_script(int thread) {
  return Host::active->scripts.at(thread).data();
}

void ctlpool_litmus_record(int result, int value) {
  Host::active->control->record(result, 1 + value % RESULT_MODULUS);
}
}

int main(int argc, char** argv) try {
  if (argc == 1)
    return ctlpool::litmus::agree() ? ctlpool::run::exit_passed : ctlpool::run::exit_failed;
  if (argc != 3 || std::string_view(argv[1]) != "print")
    throw std::runtime_error("usage: litmus-properties [print COUNT]");
  ctlpool::litmus::print_tests(std::stoull(argv[2]));
  return ctlpool::run::exit_passed;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return ctlpool::run::exit_bad_input;
}
