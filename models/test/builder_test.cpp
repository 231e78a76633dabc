#include <dlfcn.h>
#include <unistd.h>

#include "builder/variant.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

namespace fs = std::filesystem;
using namespace builder;
using namespace support;

const std::string home = "a $home #1/"; // characters that a list of dependencies must escape
const std::string header = home + "source/executor/include/ctlpool/pool.hpp";
const std::string module = home + "source/models/check/modules/native";

std::string patch_from(const std::string& context, int from, int to) {
  return "--- a/executor/include/ctlpool/pool.hpp\n+++ b/executor/include/ctlpool/pool.hpp\n"
         "@@ -1,3 +1,3 @@\n " +
         context + "\n-int value = " + std::to_string(from) +
         ";\n+int value = " + std::to_string(to) + ";\n // below\n";
}

/// Builds a toy executor whose model returns a number.
class BuilderTest : public CppUnit::TestFixture {
public:
  void setUp() override {
    files_.write(header, "// above\nint value = 1;\n// below\n");
    files_.write(module + ".flags", "-DBASE=0\n");
    files_.write(module + ".cpp", R"(#include "ctlpool/pool.hpp"
      #ifdef CTLPOOL_EXTENSION
      #include CTLPOOL_EXTENSION
      #endif
      extern "C" int answer() { return BASE + value; })");
  }

protected:
  Workspace files_;
  Layout layout_{files_.path() / home, files_.path() / home / "cache"};

  [[nodiscard]] fs::path build(const Variant& variant = {}) const {
    return build_model(variant, engine::EngineKind::native, layout_);
  }

  [[nodiscard]] int answer_of(const Variant& variant = {}) const {
    void* const model = dlopen(build(variant).c_str(), RTLD_NOW);
    CPPUNIT_ASSERT(model != nullptr);
    return reinterpret_cast<int (*)()>(dlsym(model, "answer"))();
  }

  [[nodiscard]] std::string error_with(const std::string& patch) const {
    files_.write("my.patch", patch);
    return error_of([&] { return build({"mine", {files_.path() / "my.patch"}}); });
  }
};

CPPUNIT_TEST_FIXTURE(BuilderTest, rebuilds_when_an_input_changes) {
  CPPUNIT_ASSERT_EQUAL(1, answer_of());
  const auto built = fs::last_write_time(build());
  CPPUNIT_ASSERT(built == fs::last_write_time(build()));

  const auto written = fs::last_write_time(files_.path() / header);
  files_.write(header, "// above\nint value = 2;\n// below\n");
  fs::last_write_time(files_.path() / header, written);
  CPPUNIT_ASSERT_EQUAL(2, answer_of());

  files_.write(module + ".flags", "-DBASE=10\n");
  CPPUNIT_ASSERT_EQUAL(12, answer_of());
}

CPPUNIT_TEST_FIXTURE(BuilderTest, finds_prebuilt_models_after_a_move) {
  const fs::path name = build().filename();
  fs::rename(layout_.home, files_.path() / "installed");
  layout_ = {files_.path() / "installed", files_.path() / "users-cache"};
  CPPUNIT_ASSERT_EQUAL(layout_.prebuilt() / name, build());
  CPPUNIT_ASSERT(!fs::exists(layout_.cache));
}

CPPUNIT_TEST_FIXTURE(BuilderTest, builds_variants_and_extensions) {
  files_.write(home + "source/models/variants/old.patch", patch_from("// above", 1, 7));
  files_.write(home + "source/models/races/both/change.patch", patch_from("// above", 1, 8));
  files_.write(home + "source/models/races/both/extension.hpp", "#define value (2 * value)\n");
  CPPUNIT_ASSERT_EQUAL(7, answer_of(find_variant("old", layout_)));
  CPPUNIT_ASSERT_EQUAL(16, answer_of(find_variant("both", layout_)));
  CPPUNIT_ASSERT_EQUAL(1, answer_of(find_variant("reference", layout_)));
  expect_contains(error_of([&] { find_variant("odl", layout_); }), "did you mean 'old'?");

  files_.write(home + "source/models/variants/old.patch", patch_from("// above", 1, 9));
  CPPUNIT_ASSERT_EQUAL(9, answer_of(find_variant("old", layout_)));

  files_.write(home + "source/models/variants/older.patch",
               "Follows: old\n" + patch_from("// above", 9, 3));
  CPPUNIT_ASSERT_EQUAL(3, answer_of(find_variant("older", layout_)));
}

CPPUNIT_TEST_FIXTURE(BuilderTest, patches_again_if_the_patched_copy_was_changed) {
  files_.write("my.patch", patch_from("// above", 1, 5));
  const Variant variant{"mine", {files_.path() / "my.patch"}};
  const fs::path copy = patched_tree(variant, layout_) / "executor/include";
  files_.write(copy / "ctlpool/pool.hpp", "int value = 6;\n");
  CPPUNIT_ASSERT_EQUAL(5, answer_of(variant));
  fs::remove_all(copy);
  CPPUNIT_ASSERT_EQUAL(5, answer_of(variant));
}

CPPUNIT_TEST_FIXTURE(BuilderTest, applies_a_patch_whose_neighbouring_lines_have_changed) {
  files_.write("my.patch", patch_from("// other", 1, 2));
  CPPUNIT_ASSERT_EQUAL(2, answer_of({"mine", {files_.path() / "my.patch"}}));
}

CPPUNIT_TEST_FIXTURE(BuilderTest, never_guesses_where_a_hunk_belongs) {
  files_.write(header, "#if 0\nint value = 1;\n#endif\n// above\nint value = 1;\n// below\n");
  expect_contains(error_with(patch_from("// other", 1, 2)), "Hunk #1 FAILED");
  const std::string names = patch_from("", 1, 2).substr(0, patch_from("", 1, 2).find('@'));
  expect_contains(error_with(names + "@@ -1,2 +1,3 @@\n // other\n+int added;\n // below\n"),
                  "Hunk #1 FAILED");
  files_.write("my.patch", patch_from("// above", 1, 2));
  CPPUNIT_ASSERT_EQUAL(2, answer_of({"mine", {files_.path() / "my.patch"}}));
}

CPPUNIT_TEST_FIXTURE(BuilderTest, refuses_a_patch_that_does_not_fit) {
  expect_contains(error_with(patch_from("// above", 2, 1)), "my.patch does not apply");
  expect_contains(error_with("no patch at all\n"), "my.patch does not apply");
  expect_contains(error_with(""), "my.patch changes nothing");
}

CPPUNIT_TEST_FIXTURE(BuilderTest, passes_on_the_compilers_message) {
  files_.write(header, "int value = oops;\n");
  expect_contains(error_of([&] { return build(); }), "pool.hpp:1:13: error: use of undeclared");
}

CPPUNIT_TEST_FIXTURE(BuilderTest, serves_builders_that_race) {
  files_.write("my.patch", patch_from("// above", 1, 5));
  const Variant variant{"mine", {files_.path() / "my.patch"}};
  std::vector<pid_t> builders;
  while (builders.size() < 4) {
    builders.push_back(fork_tied());
    if (builders.back() == 0) _exit(error_of([&] { return build(variant); }) == "no error" ? 0 : 1);
  }
  for (const pid_t builder : builders) CPPUNIT_ASSERT_EQUAL(0, wait_for(builder));
  CPPUNIT_ASSERT_EQUAL(5, answer_of(variant));
}

} // namespace
} // namespace ctlpool::test
