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
struct Signal {
  void notify_one() {}
  void notify_all() { ctlpool_sched_note(id); }
  int id;
};
inline void hint() {}

template <class T> struct Sample {
  Signal early{1};
  Signal late{2};

  void repeat(T n, bool wakes = true) {
    while (n--) ctlpool_sched_note(wakes);
    late.notify_all();
  }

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
Signal::notify_all: drop ctlpool_sched_note(id);
Sample::repeat: make it false in void repeat(T n, bool wakes = true) {
Sample::repeat: make it if in while (n--) ctlpool_sched_note(wakes);
Sample::repeat: drop while (n--) ctlpool_sched_note(wakes);
Sample::repeat: swap with the next while (n--) ctlpool_sched_note(wakes);
Sample::repeat: flip n--
Sample::repeat: make it early in late.notify_all();
Sample::repeat: drop late.notify_all();
Sample::repeat: make it notify_one in late.notify_all();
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
  Sample().repeat(2);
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
  all.at(4).replacement = "no_such_name;";
  here_.write("executor/include/ctlpool/a.hpp", with_switches("a.hpp", header, all, {}));
  const std::string message = here_.expect(
      R"(clang++-19 -std=c++20 -fsyntax-only -Iexecutor/include -include "$MODELS/mutants/switch.hpp" user.cpp)",
      1, "no_such_name");
  CPPUNIT_ASSERT(mutants::mutants_to_blame(message) == std::set<std::size_t>{4});
}

CPPUNIT_TEST_FIXTURE(MutantsTest, wants_a_reason_for_each_survivor_and_for_no_other) {
  const std::string group = "[[survivors]]\nmutants = ['f: drop g();']\n";
  const std::string without_kind = group + "reason = 'g only saves time'\n";
  const std::string reason = without_kind + "kind = 'equivalent'\n";
  for (const Fate fate : {Fate::survived, Fate::unreached, Fate::absent, Fate::unfinished}) {
    expect_contains(complaints("", fate), "no reason is on file for a.hpp:3 f: drop g();");
    CPPUNIT_ASSERT_EQUAL(std::string(), complaints(reason, fate));
  }
  CPPUNIT_ASSERT_EQUAL(std::string(), complaints("", Fate::caught));
  expect_contains(complaints(reason, Fate::caught), "survivors.toml:2: this mutant is caught now");
  expect_contains(
      complaints("[[survivors]]\nreason = 'x'\nmutants = ['gone']\nkind = 'missed'", Fate::caught),
      "survivors.toml:3: there is no such mutant");
  expect_contains(error_of([&] { return complaints(without_kind, Fate::caught); }), "need kind");
  expect_contains(error_of([&] { return complaints(group, Fate::caught); }), "need a reason");
  expect_contains(error_of([&] { return complaints(reason + reason, Fate::caught); }),
                  ":6: this mutant has a reason already");
}

CPPUNIT_TEST_FIXTURE(MutantsTest, leaves_the_equivalent_out_of_one_share_only) {
  here_.write("survivors.toml",
              "[[survivors]]\nreason = 'x'\nkind = 'equivalent'\nmutants = ['0']\n"
              "[[survivors]]\nreason = 'y'\nkind = 'missed'\nmutants = ['1']");
  std::vector<Mutant> all(21);
  mutants::Findings findings;
  for (Mutant& mutant : all)
    findings[mutant.name = std::to_string(findings.size())] = {Fate::caught};
  const auto tally = [&] {
    return mutants::Score(all, findings, mutants::Reasons(here_.path() / "survivors.toml")).all;
  };
  findings["1"] = {Fate::unfinished};
  findings["2"] = {Fate::stopped};
  CPPUNIT_ASSERT(tally().meets_target_among_all());
  findings["0"] = {Fate::survived};
  CPPUNIT_ASSERT(!tally().meets_target_among_all());
  CPPUNIT_ASSERT(tally().meets_target_among_wrong());
  findings["2"] = {Fate::absent};
  CPPUNIT_ASSERT(!tally().meets_target_among_wrong());
  expect_contains(tally().row("all"), "21      18           1       2   85.7%         90.0%");
  findings["2"] = {Fate::ill_formed};
  expect_contains(tally().row("all"), "20      18           1       1   90.0%         94.7%");
}

} // namespace
} // namespace ctlpool::test
