#include <dlfcn.h>

#include "builder/compile.hpp"
#include "support/cache_pruning.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

namespace fs = std::filesystem;

const std::string returns_value = "\nextern \"C\" int answer() { return VALUE; }\n";

std::string defines(int value) { return "#define VALUE " + std::to_string(value) + "\n"; }

/// A source whose answer is 2 if the condition holds, and else 1.
std::string depends_on(const std::string& condition) {
  return "#if " + condition + "\n" + defines(2) + "#else\n" + defines(1) + "#endif" + returns_value;
}

/// A build in the cache never answers for other sources, and is reused for the same ones.
class CacheTest : public CppUnit::TestFixture {
protected:
  Workspace here_;
  const support::Layout layout_{here_.path() / "home", here_.path() / "cache"};
  builder::Recipe recipe_{
      .name = "main", .folder = here_.path() / "a", .units = {{"src/main.cpp"}}};
  std::vector<std::string>& flags_ = recipe_.units[0].flags;

  [[nodiscard]] fs::path build() const { return builder::compile(recipe_, layout_); }

  [[nodiscard]] int answer() const {
    void* const module = dlopen(build().c_str(), RTLD_NOW);
    CPPUNIT_ASSERT(module != nullptr);
    const int value = reinterpret_cast<int (*)()>(dlsym(module, "answer"))();
    dlclose(module);
    return value;
  }

  [[nodiscard]] bool is_reused() const {
    const auto built = fs::last_write_time(build());
    return built == fs::last_write_time(build());
  }

  /// The answer is 1, then 2 once the file exists, then 1 again when it is gone.
  void expect_to_notice(const std::string& file) const {
    CPPUNIT_ASSERT_EQUAL_MESSAGE(file, 1, answer());
    here_.write(file, defines(2));
    CPPUNIT_ASSERT_EQUAL_MESSAGE(file, 2, answer());
    fs::remove(here_.path() / file);
    CPPUNIT_ASSERT_EQUAL_MESSAGE(file, 1, answer());
  }
};

CPPUNIT_TEST_FIXTURE(CacheTest, notices_a_header_that_shadows_another) {
  flags_ = {"-iquote", "quoted", "-I./first//", "-I", here_.path() / "absent/deeper", "-Ilast"};
  here_.write("a/first/other.h", "");
  here_.write("a/last/lib/value.h", defines(1));
  here_.write("a/src/main.cpp", "#include \"lib/value.h\"" + returns_value);
  for (const std::string folder : {"a/first", "absent/deeper", "a/quoted", "a/src"})
    expect_to_notice(folder + "/lib/value.h");
  const auto built = fs::last_write_time(build());
  here_.write("a/first/lib/unrelated.h", "");
  CPPUNIT_ASSERT(built == fs::last_write_time(build()));
}

CPPUNIT_TEST_FIXTURE(CacheTest, notices_a_header_that_shadows_the_systems) {
  flags_ = {"-Iinclude"};
  here_.write("a/src/main.cpp", "#include <cstdint>\n" + depends_on("defined VALUE"));
  here_.write("a/include/other.h", "");
  expect_to_notice("a/include/cstdint");
  CPPUNIT_ASSERT(is_reused());
}

CPPUNIT_TEST_FIXTURE(CacheTest, notices_a_shadow_however_the_header_is_named) {
  flags_ = {"-Ilast", "-Iother"};
  here_.write("a/last/value.h", defines(1));
  here_.write("a/src/main.cpp", "#include <inner.h>" + returns_value);
  for (const char* const text :
       {"#define NAME \"value.h\"\n#include NAME\n", "# /**/ inc\\\r\nlude \"value.h\"\n"}) {
    here_.write("a/other/inner.h", text);
    expect_to_notice("a/other/value.h");
  }
  flags_ = {"-Ilast", "-include", "value.h"};
  here_.write("a/src/main.cpp", returns_value);
  expect_to_notice("a/value.h");
}

CPPUNIT_TEST_FIXTURE(CacheTest, notices_a_header_that_is_only_tested_for) {
  flags_ = {"-Iinclude"};
  here_.write("a/src/main.cpp", depends_on("defined(__has_include) && __has_include(<x/y.h>)"));
  expect_to_notice("a/include/x/y.h");
  CPPUNIT_ASSERT(is_reused());
  here_.write("a/include/has.h", "#define HAS_IT __has_include(\"../y.h\")\n");
  here_.write("a/src/deep/test.h", depends_on("HAS_IT"));
  here_.write("a/src/main.cpp", "#include <has.h>\n#include \"deep/test.h\"\n");
  expect_to_notice("a/src/y.h");
}

CPPUNIT_TEST_FIXTURE(CacheTest, never_reuses_a_build_that_tests_for_a_computed_name) {
  flags_ = {"-Iinclude"};
  for (const auto& [macro, use] : {std::pair{"HAS(name) __has_include(name)", "HAS(<y.h>)"},
                                   {"HAS(name) __has_include(<name.h>)", "HAS(y)"},
                                   {"HAS __has_include", "HAS(<y.h>)"}}) {
    here_.write("a/src/main.cpp", "#define " + std::string(macro) + "\n" + depends_on(use));
    expect_to_notice("a/include/y.h");
  }
}

CPPUNIT_TEST_FIXTURE(CacheTest, tells_two_checkouts_apart) {
  flags_ = {"-I", here_.path() / "shared"};
  here_.write("shared/value.h", defines(1));
  for (const std::string checkout : {"a", "b"})
    here_.write(checkout + "/src/main.cpp", "#include \"value.h\"" + returns_value);
  here_.write("b/src/value.h", defines(2));
  for (const auto& [checkout, value] : {std::pair{"a", 1}, {"b", 2}, {"a", 1}}) {
    recipe_.folder = here_.path() / checkout;
    CPPUNIT_ASSERT_EQUAL(value, answer());
  }
}

CPPUNIT_TEST_FIXTURE(CacheTest, follows_response_files_into_each_other) {
  flags_ = {"@outer"};
  here_.write("a/outer", "-Wall @inner");
  here_.write("a/src/main.cpp", returns_value);
  for (const int value : {1, 2}) {
    here_.write("a/inner", "-DVALUE=" + std::to_string(value));
    CPPUNIT_ASSERT_EQUAL(value, answer());
  }
  CPPUNIT_ASSERT(is_reused());
}

// A test cannot change /usr/include, so it changes where a link into it leads.
CPPUNIT_TEST_FIXTURE(CacheTest, notices_a_change_to_a_system_header) {
  here_.write("a/src/main.cpp", "#include \"system.h\"\n" + depends_on("defined EOF"));
  const fs::path link = here_.path() / "a/src/system.h";
  fs::create_symlink("/usr/include/errno.h", link);
  CPPUNIT_ASSERT_EQUAL(1, answer());
  fs::remove(link);
  fs::create_symlink("/usr/include/stdio.h", link);
  CPPUNIT_ASSERT_EQUAL(2, answer());
  here_.expect("cat cache/*.inputs", 0, "\ns /usr/include/features.h\n");
}

CPPUNIT_TEST_FIXTURE(CacheTest, drops_what_was_used_longest_ago_and_nothing_of_others) {
  const auto build_for = [&](int value) {
    here_.write("a/src/main.cpp", defines(value) + returns_value);
    return build();
  };
  const fs::path unused = build_for(1);
  const fs::path used = build_for(2);
  here_.write("cache/notes.txt", "a user's");
  here_.write("cache/ctlpool-scratch-abc123/module", "of a build that was killed");
  here_.expect("touch -d '2 days ago' cache/*", 0, "");
  CPPUNIT_ASSERT(build() == used);

  support::prune_cache(layout_.cache);
  CPPUNIT_ASSERT(fs::exists(unused) && !fs::exists(layout_.cache / "ctlpool-scratch-abc123"));
  support::prune_cache(layout_.cache, 1);
  CPPUNIT_ASSERT(!fs::exists(unused) && fs::exists(layout_.cache / "notes.txt"));
  CPPUNIT_ASSERT(fs::exists(used) && is_reused());
}

CPPUNIT_TEST_FIXTURE(CacheTest, spares_what_others_have_named_after_a_digest) {
  const std::string digest(32, 'a');
  const std::vector<std::string> others{digest + "/data", digest + ".so", "scratch-backup/data"};
  for (const std::string& file : others) here_.write("cache/" + file, "a user's");
  here_.expect("touch -d '2 days ago' cache/*", 0, "");
  support::prune_cache(layout_.cache, 1);
  for (const std::string& file : others)
    CPPUNIT_ASSERT_MESSAGE(file, fs::exists(layout_.cache / file));
}

CPPUNIT_TEST_FIXTURE(CacheTest, rebuilds_what_is_damaged) {
  here_.write("a/src/main.cpp", defines(1) + returns_value);
  CPPUNIT_ASSERT_EQUAL(1, answer());
  for (const std::string damage :
       {"truncate -s 5000 *.so", "truncate -s 0 *.so", "rm *.so", "rm *.sum", "echo >*.sum",
        "dd if=/dev/zero of=$(ls *.so) bs=1 seek=4096 count=999 conv=notrunc",
        "truncate -s -3 *.inputs", "head -c 999 /dev/urandom >*.inputs"}) {
    here_.expect("cd cache && " + damage + " && echo done", 0, "done");
    CPPUNIT_ASSERT_EQUAL_MESSAGE(damage, 1, answer());
    CPPUNIT_ASSERT_MESSAGE(damage, is_reused());
  }
}

CPPUNIT_TEST_FIXTURE(CacheTest, refuses_a_build_during_which_a_header_appeared) {
  flags_ = {"-Ilast"};
  here_.write("a/last/value.h", defines(1));
  here_.write("a/src/main.cpp", "#include \"value.h\"" + returns_value);
  recipe_.link = [&](const auto& /*objects*/, const fs::path& output) {
    here_.write(output, "");
    here_.write("a/src/value.h", defines(2));
  };
  expect_contains(error_of([&] { return build(); }), "value.h changed while it was being compiled");
}

/// Each of several units has its own place in the cache.
class UnitCacheTest : public CacheTest {
public:
  void setUp() override {
    here_.write("a/src/main.cpp", "int part();\n#define VALUE part()" + returns_value);
    here_.write("a/src/part.cpp", "#include \"value.h\"\nint part() { return VALUE; }\n");
    here_.write("a/last/value.h", defines(1));
    recipe_.units.push_back({"src/part.cpp", {"-Ilast"}});
    recipe_.jobs = 2;
  }
};

CPPUNIT_TEST_FIXTURE(UnitCacheTest, notices_a_shadow_or_a_flag_of_one_unit) {
  expect_to_notice("a/src/value.h");
  here_.write("a/other/value.h", defines(3));
  recipe_.units[1].flags = {"-Iother"};
  CPPUNIT_ASSERT_EQUAL(3, answer());
}

CPPUNIT_TEST_FIXTURE(UnitCacheTest, rebuilds_a_damaged_object_and_prunes_objects) {
  CPPUNIT_ASSERT_EQUAL(1, answer());
  here_.expect("cd cache && ls *.o && truncate -s 99 *.o && rm *.so", 0, ".o");
  CPPUNIT_ASSERT_EQUAL(1, answer());
  here_.expect("touch -d '2 days ago' cache/*", 0, "");
  support::prune_cache(layout_.cache, 1);
  here_.expect("compgen -G 'cache/*.o*'", 1, "");
}

CPPUNIT_TEST_FIXTURE(UnitCacheTest, never_reuses_a_unit_that_tests_for_a_computed_name) {
  here_.write("a/last/value.h",
              "#define HAS __has_include\n#if HAS(<y.h>)\n#include <y.h>\n#else\n" + defines(1) +
                  "#endif\n");
  expect_to_notice("a/last/y.h");
}

CPPUNIT_TEST_FIXTURE(UnitCacheTest, reports_the_first_unit_that_does_not_compile) {
  here_.write("a/src/main.cpp", "#include <cstdio>\nint slow = first;");
  here_.write("a/src/part.cpp", "int quick = second;");
  expect_contains(error_of([&] { return build(); }), "undeclared identifier 'first'");
}

/// The same through the program, for what depends on its environment.
class ProgramCacheTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  void expect(const std::string& variables, const std::string& words, bool holds) const {
    here_.expect("CTLPOOL_CACHE=cache " + variables + " ctlpool check " + words, holds ? 0 : 1,
                 holds ? "verified" : "violated: assertions");
  }
};

CPPUNIT_TEST_FIXTURE(ProgramCacheTest, follows_the_compilers_variables) {
  here_.write("good/value.h", defines(0));
  here_.write("bad/value.h", defines(1));
  for (const auto& [variable, source] : {std::pair<std::string, std::string>{"CPATH=", "main.c"},
                                         {"C_INCLUDE_PATH=", "main.c"},
                                         {"CPLUS_INCLUDE_PATH=", "main.cpp"},
                                         {"CCC_OVERRIDE_OPTIONS=+-I", "main.c"}}) {
    here_.write(source, "#include <value.h>\nint main(void) { return VALUE; }\n");
    expect(variable + "good", source, true);
    expect(variable + "bad", source, false);
  }
}

CPPUNIT_TEST_FIXTURE(ProgramCacheTest, follows_its_tools) {
  here_.write("main.c", "int main(void) { return 0; }\n");
  expect("", "main.c", true);
  for (const std::string tool : {"clang++-19", "llvm-link-19", "opt-19"}) {
    here_.write("bin/" + tool, "#!/bin/sh\necho another " + tool + "; exit 1\n");
    here_.expect("chmod +x bin/*; CTLPOOL_CACHE=cache PATH=$PWD/bin:$PATH ctlpool check main.c", 2,
                 "another " + tool);
    fs::remove(here_.path() / "bin" / tool);
  }
}

// The first run ends only if both files are compiled at once.
CPPUNIT_TEST_FIXTURE(ProgramCacheTest, compiles_files_at_once_and_then_only_the_edited_one) {
  here_.write("bin/clang++-19", R"(#!/bin/bash
    if [[ $* =~ \ -c\ ([a-z]+)\.c ]]; then
      touch "${BASH_REMATCH[1]}.compiled"
      timeout 20 sh -c 'until [ -e main.compiled -a -e part.compiled -o -e edited ]; do sleep 0.01; done' || exit
    fi
    exec /usr/bin/clang++-19 "$@")");
  here_.write("main.c", "int part(void);\nint main(void) { return part(); }\n");
  here_.write("part.c", "int part(void) { return 0; }\n");
  here_.expect("chmod +x bin/*", 0, "");
  expect("PATH=$PWD/bin:$PATH", "main.c part.c --jobs 2", true);
  here_.expect("rm *.compiled; touch edited; sed -i s/0/1/ part.c", 0, "");
  expect("PATH=$PWD/bin:$PATH", "main.c part.c", false);
  CPPUNIT_ASSERT_EQUAL(std::string("part.compiled\n"), here_.run("ls *.compiled").out);
}

CPPUNIT_TEST_FIXTURE(ProgramCacheTest, no_definition_of_ndebug_turns_assertions_off) {
  const std::string body = R"(
    #ifndef NDEBUG
    static int for_assertions = 1;
    #endif
    #include <assert.h>
    int main(void) { assert(for_assertions == 2); }
)";
  here_.write("release.h", "#ifndef NDEBUG\n#  define NDEBUG 1\n#endif\n");
  for (const std::string source : {"main.c", "main.cpp"}) {
    here_.write(source, body);
    for (const std::string flags : {"-DNDEBUG=1", "-Wp,-DNDEBUG", "-include release.h"})
      expect("", source + " -- -Wall -Wpedantic -Werror " + flags, false);
    for (const std::string start : {"#define NDEBUG", "#include \"release.h\""}) {
      here_.write(source, start + body);
      expect("", source, false);
    }
    here_.write(source, "#define NDE\\\nBUG\n#include <assert.h>\nint main(void) { assert(0); }");
    expect("", source, false);
  }
}

} // namespace
} // namespace ctlpool::test
