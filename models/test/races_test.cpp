#include <algorithm>

#include "races/claims.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

const std::string description = R"(part = "workers"
guard = "It looks"
change = "It does not"
explanation = "Because."
source = "Seeded."
)";

/// `make races` checks the entries themselves.
class RacesTest : public CppUnit::TestFixture {
protected:
  const support::Layout layout_ = support::Layout::of_this_program();
  Workspace here_;

  [[nodiscard]] std::vector<races::Race> catalogue_here() const {
    return races::read_catalogue({here_.path(), here_.path() / "cache"});
  }
};

CPPUNIT_TEST_FIXTURE(RacesTest, every_property_has_a_race_that_breaks_it) {
  const std::vector<races::Race> catalogue = races::read_catalogue(layout_);
  for (const std::string_view property : scenario::property_names) {
    // These have their seeded bugs in models/test/programs and in contract_test.cpp.
    if (property == "assertions" || property == "no-uncaught-exception" ||
        property == "no-uninitialised-read")
      continue;
    CPPUNIT_ASSERT_MESSAGE(std::string(property),
                           std::ranges::count(catalogue, property, &races::Race::breaks) > 0);
  }
}

CPPUNIT_TEST_FIXTURE(RacesTest, claims_both_the_race_and_its_cure) {
  here_.write("source/models/variants/jdk.patch", "");
  here_.write("source/models/races/x/race.toml",
              description + "property = 'hooks'\nin_jdk = true\n");
  here_.write("source/models/races/x/scenario.toml",
              "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['execute a']\n"
              "[expect]\nnever = [{ a = 'threw' }]");
  here_.write("source/models/races/x/change.patch", "");
  here_.write("source/models/races/x/extension.hpp", "");
  std::string claimed;
  for (const races::Claim& claim : claims_of(catalogue_here().at(0), {here_.path(), {}})) {
    const std::optional<scenario::Property> broken = claim.broken;
    claimed += claim.variant.name + " " + std::string(broken ? name_of(*broken) : "passes") + ";";
    CPPUNIT_ASSERT(claim.variant.extension.has_value());
    CPPUNIT_ASSERT(!std::get<scenario::Scenario>(claim.subject).expect.value().never.empty());
    CPPUNIT_ASSERT_EQUAL(broken.has_value(), !claim.variant.patches.empty());
  }
  CPPUNIT_ASSERT_EQUAL(std::string("x hooks;reference passes;jdk hooks;"), claimed);
}

CPPUNIT_TEST_FIXTURE(RacesTest, claims_a_program_with_and_without_its_mistake) {
  here_.write("source/models/races/x/race.toml", description + "property = 'assertions'\n");
  here_.write("source/models/races/x/program.cpp", "");
  const std::vector<races::Claim> claims = claims_of(catalogue_here().at(0), layout_);
  CPPUNIT_ASSERT_EQUAL(std::size_t{2}, claims.size());
  CPPUNIT_ASSERT(claims[0].broken == scenario::Property::assertions && !claims[1].broken);
  CPPUNIT_ASSERT(std::get<program::Spec>(claims[0].subject).arguments.empty());
  CPPUNIT_ASSERT_EQUAL(std::size_t{1}, std::get<program::Spec>(claims[1].subject).arguments.size());
  expect_contains(error_of([&] { return jobs_for(claims, run::EngineKind::native, 1, layout_); }),
                  "x is a program, which only the cached engine checks");
  here_.write("source/models/races/x/change.patch", "");
  expect_contains(error_of([&] { return catalogue_here(); }), "or else program.cpp alone");
}

CPPUNIT_TEST_FIXTURE(RacesTest, names_the_cause_of_a_bad_entry) {
  const auto error_with = [&](const std::string& lines) {
    here_.write("source/models/races/x/race.toml", description + lines);
    return error_of([&] { return catalogue_here(); });
  };
  expect_contains(error_with("property = 'hooks'"), "a race needs change.patch");
  here_.write("source/models/races/x/change.patch", "");
  expect_contains(error_with("property = 'hoks'"), "race.toml:6: unknown property 'hoks'");
  expect_contains(error_with("proprty = 'hooks'"), "did you mean 'property'?");
  expect_contains(error_with(""), "'property' needs a text");
  expect_contains(error_with("property = 'none'\nin_jdk = 'yes'"), "race.toml:7: 'in_jdk' must");
  expect_contains(error_with("property ="), "race.toml:6: ");
}

CPPUNIT_TEST_FIXTURE(RacesTest, lists_a_race_a_line) {
  const Ran ran = here_.run(R"(ctlpool races --json >list &&
    jq -se 'map(select(.property and .source and .explanation)) | length >= 30' list &&
    jq -r '.scenario // .program, .patch // .corrected // .program' list | xargs -d '\n' ls >/dev/null)");
  CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, 0, ran.exit_code);
  here_.expect("ctlpool races", 0, "last-worker-may-leave");
}

CPPUNIT_TEST_FIXTURE(RacesTest, explains_and_reproduces_a_race) {
  const Ran ran = here_.run("ctlpool races rollback-strands-task");
  CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, 0, ran.exit_code);
  for (const char* const part : {"A reserves", "+++ b/executor", "[clients]", "SHUTDOWN/0"})
    expect_contains(ran.out, part);
}

CPPUNIT_TEST_FIXTURE(RacesTest, suggests_the_nearest_name) {
  const Ran ran = here_.run("ctlpool races no-rolback");
  CPPUNIT_ASSERT_EQUAL(2, ran.exit_code);
  expect_contains(ran.err, "did you mean 'no-rollback'?");
}

} // namespace
} // namespace ctlpool::test
