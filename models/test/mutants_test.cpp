#include <fmt/format.h>

#include "mutants/rewrite.hpp"
#include "mutants/score.hpp"
#include "support/layout.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

using mutants::Fate;
using mutants::Mutant;

const std::string header = R"(enum class Level { low, middle, high };
struct Guard {
  Guard() { ctlpool_sched_note(7); }
  ~Guard() { ctlpool_sched_note(8); }
};
inline void hint() {}

template <class T> struct Sample {
  T pick(T n, Level level) {
    const Guard guard;
    ctlpool_sched_note(n); // why
    hint();
    if (n > 1 && level >= Level::middle) n += 10;
    else n = n == 0 ? 5 : 6;
    return n;
  }
};
)";

class MutantsTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  [[nodiscard]] std::vector<Mutant> find() const {
    here_.write("executor/include/ctlpool/a.hpp", header);
    here_.write("user.cpp", "void ctlpool_sched_note(int);\n#include <ctlpool/a.hpp>\n"
                            "template struct Sample<int>;\n");
    here_.expect(fmt::format("'{}/ctlpool-find-mutants' found.toml user.cpp -Iexecutor/include",
                             support::Layout::of_this_program().home.string()),
                 0, "");
    std::vector<Mutant> found = mutants::read_mutants(here_.path() / "found.toml");
    put_in_order(found);
    return found;
  }

  [[nodiscard]] std::string complaints(const std::string& reasons, Fate fate) const {
    here_.write("survivors.toml", reasons);
    const std::vector<Mutant> all{{"a.hpp", 3, "f: drop g();", {}, "", {}}};
    return fmt::to_string(fmt::join(
        mutants::Reasons(here_.path() / "survivors.toml").complaints(all, {{all[0].name, {fate}}}),
        "\n"));
  }
};

CPPUNIT_TEST_FIXTURE(MutantsTest, makes_each_kind_of_edit_and_no_other) {
  std::string list;
  for (const Mutant& mutant : find()) list += mutant.name + "\n";
  CPPUNIT_ASSERT_EQUAL(std::string(R"(Guard::Guard: drop ctlpool_sched_note(7);
Guard::~Guard: drop ctlpool_sched_note(8);
Sample::pick: drop const Guard guard;
Sample::pick: swap with the next const Guard guard;
Sample::pick: drop ctlpool_sched_note(n);
Sample::pick: drop if (n > 1 && level >= Level::middle) n += 10; else n = n...
Sample::pick: flip n > 1
Sample::pick: flip n > 1 && level >= Level::middle
Sample::pick: make false n > 1 && level >= Level::middle
Sample::pick: drop the operand n > 1
Sample::pick: drop the operand level >= Level::middle
Sample::pick: make true n > 1 && level >= Level::middle
Sample::pick: make it >= in n > 1
Sample::pick: make it + 1 in n > 1
Sample::pick: flip level >= Level::middle
Sample::pick: make it high in level >= Level::middle
Sample::pick: make it low in level >= Level::middle
Sample::pick: drop n += 10;
Sample::pick: drop n = n == 0 ? 5 : 6;
Sample::pick: flip n == 0
Sample::pick: make false n == 0
Sample::pick: make true n == 0
Sample::pick: make it + 1 in n == 0
)"),
                       list);
}

CPPUNIT_TEST_FIXTURE(MutantsTest, a_switch_does_what_its_patch_does) {
  const std::vector<Mutant> all = find();
  here_.write("switched.hpp", with_switches("a.hpp", header, all, {}));
  std::string program = R"(#include "mutants/switch.hpp"
unsigned long on = -1, story;
bool ctlpool_mutant_is_on(unsigned long mutant, const char*) noexcept { return mutant == on; }
void ctlpool_sched_note(int event) { story = story * 31 + event; }
template <class Sample, class Level> unsigned long story_of() {
  story = 0;
  for (int n = 0; n < 12; ++n) ctlpool_sched_note(Sample().pick(n % 4, Level(n / 4)));
  return story;
}
#define STORY(space) story_of<space::Sample<int>, space::Level>()
namespace switched {
#include "switched.hpp"
}
namespace plain {
#include "executor/include/ctlpool/a.hpp"
}
)";
  std::string checks = "if (STORY(switched) != STORY(plain)) return 100;\n";
  for (std::size_t number = 0; number < all.size(); ++number) {
    here_.write(fmt::format("{}.patch", number), as_patch(all[number], header));
    program += fmt::format("namespace m{0} {{\n#include \"{0}.patch.hpp\"\n}}\n", number);
    checks += fmt::format("on = {0};\nif (STORY(switched) != STORY(m{0})) return {0} + 1;\n"
                          "if (STORY(switched) == STORY(plain)) return {0} + 101;\n",
                          number);
  }
  here_.write("compare.cpp", program + "int main() {\n" + checks + "}\n");
  here_.expect(R"(for one in *.patch; do patch -s -p1 --fuzz=0 -i "$one" -o "$one.hpp" || exit; done
clang++-19 -std=c++20 -w -I"$MODELS" compare.cpp -o compare && ./compare)",
               0, "");
}

CPPUNIT_TEST_FIXTURE(MutantsTest, blames_only_the_mutant_that_does_not_compile) {
  std::vector<Mutant> all = find();
  all.at(5).replacement = "no_such_name;";
  here_.write("executor/include/ctlpool/a.hpp", with_switches("a.hpp", header, all, {}));
  const std::string message = here_.expect(
      R"(clang++-19 -std=c++20 -fsyntax-only -Iexecutor/include -include "$MODELS/mutants/switch.hpp" user.cpp)",
      1, "no_such_name");
  CPPUNIT_ASSERT(mutants::mutants_to_blame(message) == std::set<std::size_t>{5});
}

CPPUNIT_TEST_FIXTURE(MutantsTest, wants_a_reason_for_each_survivor_and_for_no_other) {
  const std::string group = "[[survivors]]\nmutants = ['f: drop g();']\n";
  const std::string reason = group + "reason = 'g only saves time'\n";
  for (const Fate fate : {Fate::survived, Fate::unreached, Fate::unfinished}) {
    expect_contains(complaints("", fate), "no reason is on file for a.hpp:3 f: drop g();");
    CPPUNIT_ASSERT_EQUAL(std::string(), complaints(reason, fate));
  }
  CPPUNIT_ASSERT_EQUAL(std::string(), complaints("", Fate::caught));
  expect_contains(complaints(reason, Fate::caught), "survivors.toml:2: this mutant is caught now");
  expect_contains(complaints("[[survivors]]\nreason = 'x'\nmutants = ['gone']", Fate::caught),
                  "survivors.toml:3: there is no such mutant");
  expect_contains(error_of([&] { return complaints(group, Fate::caught); }), "need a reason");
  expect_contains(error_of([&] { return complaints(reason + reason, Fate::caught); }),
                  ":5: this mutant has a reason already");
}

CPPUNIT_TEST_FIXTURE(MutantsTest, counts_the_unfinished_and_the_equivalent_against_the_suite) {
  here_.write("survivors.toml", "[[survivors]]\nreason = 'x'\nequivalent = true\nmutants = ['0']");
  std::vector<Mutant> all(21);
  mutants::Findings findings;
  for (Mutant& mutant : all)
    findings[mutant.name = std::to_string(findings.size())] = {Fate::caught};
  const auto score = [&] {
    return mutants::Score(all, findings, mutants::Reasons(here_.path() / "survivors.toml"));
  };
  findings["1"] = {Fate::unfinished};
  CPPUNIT_ASSERT(score().all.meets_target());
  findings["0"] = {Fate::survived};
  CPPUNIT_ASSERT(!score().all.meets_target());
  CPPUNIT_ASSERT(score().wrong_pools.meets_target());
  findings["2"] = {Fate::ill_formed};
  CPPUNIT_ASSERT(!score().wrong_pools.meets_target());
}

} // namespace
} // namespace ctlpool::test
