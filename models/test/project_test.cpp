#include <fmt/format.h>

#include "project/database.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// What is read from a compile_commands.json in out/, with no compiler.
class DatabaseTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  /// "SOURCE|FLAG|FLAG", with a full stop for the workspace. Or else the error.
  [[nodiscard]] std::string find(const std::string& file, const std::string& entries) const try {
    here_.write("out/compile_commands.json", entries);
    const project::SourceFile found =
        project::Database(here_.path() / "out").find(here_.path() / file, {});
    std::string text = fmt::format("{}|{}", found.path, fmt::join(found.flags, "|"));
    const std::string root = std::filesystem::canonical(here_.path());
    for (std::size_t at = text.find(root); at != text.npos; at = text.find(root))
      text.replace(at, root.size(), ".");
    return text;
  } catch (const std::runtime_error& error) {
    return error.what();
  }

  static std::string entry(const std::string& command, const std::string& file = "../a.c") {
    return fmt::format(R"({{"directory": ".", "file": "{}", "command": "{}"}})", file, command);
  }

  void expect_flags(const std::string& command, const std::string& flags) const {
    CPPUNIT_ASSERT_EQUAL_MESSAGE(command, "./a.c|-std=gnu++17" + flags,
                                 find("a.c", "[" + entry(command) + "]"));
  }

  void expect_refusal(const std::string& command, const std::string& cause) const {
    const std::string error = find("a.c", "[" + entry(command) + "]");
    expect_contains(error, "compile_commands.json: ");
    expect_contains(error, cause);
  }
};

CPPUNIT_TEST_FIXTURE(DatabaseTest, splits_a_command_and_expands_nothing) {
  expect_flags(R"x(cc -DA=\\\"x\\\" '-DB=$(id) *' \"-DC=a b\" -c ../a.c)x",
               R"x(|-D|A="x"|-D|B=$(id) *|-D|C=a b)x");
  CPPUNIT_ASSERT_EQUAL(std::string("./a.c|-std=gnu++17|-D|A='x y'"),
                       find("a.c", R"([{"directory": "..", "file": "a.c",
                                        "arguments": ["cc", "-D", "A='x y'", "a.c"]}])"));
  expect_refusal(R"(cc '-DA=\\n' ../a.c)", "a backslash between single quotes");
  expect_refusal("cd sub && cc ../a.c", "needs a shell, for &&");
  expect_refusal("env CPATH=x cc ../a.c", "needs a shell, for CPATH=x");
  expect_refusal("cc ../a.c -I", "-I lacks its value");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, skips_launchers_and_keeps_the_compilers_language) {
  for (const std::string start : {"ccache distcc /usr/bin/x86_64-linux-gnu-gcc-12", "ccache mpicc",
                                  "cmake -E env A=1 ccache clang-19"})
    expect_flags(start + " -DA ../a.c", "|-D|A");
  expect_flags("ccache g++ ../a.c -DA", "|-x|c++|-D|A");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, starts_paths_at_the_commands_folder) {
  here_.write("out/config.h", "");
  here_.write("out/outer.rsp", "-I'../my include' @inner.rsp");
  here_.write("out/inner.rsp", "-Wp,-DA,-MMD,a.d,-Igen");
  expect_flags("cc @outer.rsp -isystem . -include config.h -include stdio.h ../a.c",
               "|-I|./my include/|-D|A|-I|./out/gen/|-isystem|./out/"
               "|-include|./out/config.h|-include|stdio.h");
  expect_refusal("cc @absent.rsp ../a.c", "absent.rsp");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, drops_only_what_leaves_the_meaning_alone) {
  expect_flags("cc -MD -MT a.o -MF a.o.d -o a.o -c -O3 -gsplit-dwarf -Werror -Wlogical-op "
               "-pedantic-errors -flto=auto -fno-fat-lto-objects -fsanitize=thread --coverage "
               "-fprofile-arcs --param a=1 -fno-tree-vrp -fipa-pta -Wl,-z,now -lm -- ../a.c",
               "");
  expect_flags(
      "cc -Ofast -fwrapv -Wno-narrowing -fshort-enums -march=native -fplan9-extensions",
      "|-ffast-math|-fwrapv|-Wno-narrowing|-fshort-enums|-march=native|-fplan9-extensions");
  for (const std::string flag : {"-fsingle-precision-constant", "-specs=mine", "-m32"})
    expect_refusal("cc " + flag, flag + " may change what the program means");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, reads_the_text_of_a_precompiled_header) {
  here_.write("out/all.h", "");
  for (const std::string flags :
       {"-include-pch all.h.pch", "-Winvalid-pch -fpch-preprocess -include all.h",
        "-Xclang -include-pch -Xclang all.h.pch -Xclang -include -Xclang all.h"})
    expect_flags("cc " + flags, "|-include|./out/all.h");
  expect_refusal("cc -include-pch other.pch", "only there in precompiled form");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, never_guesses_which_entry_is_meant) {
  const std::string first = "[" + entry("cc -DA -o static/a.o") + ",";
  expect_contains(find("a.c", first + entry("cc -DA -fPIC -o shared/a.o") + "]"), "|-D|A");
  const std::string differing = first + entry("cc -DB -o shared/other.o") + "]";
  expect_contains(find("a.c", differing), "more than once, with different flags");
  expect_contains(find("a.c", differing), "out/shared/other.o");
  CPPUNIT_ASSERT_EQUAL(std::string("./a.c|-std=gnu++17|-D|B"),
                       find("out/shared/other.o", differing));
  expect_contains(find("sub/a.c", differing), "sub/a.c: no command is listed for it");
}

CPPUNIT_TEST_FIXTURE(DatabaseTest, says_what_is_wrong_with_the_file) {
  expect_contains(find("a.c", "[{"), "compile_commands.json: this is not a list");
  expect_contains(find("a.c", "[" + entry("cc") + R"(, {"file": 3}])"), "entry 2 needs");
  expect_contains(find("a.c", "[" + entry("") + "]"), "its command is empty");
  here_.expect("ctlpool check -p . a.c", 2, "compile_commands.json: there is no such file");
  here_.expect("ctlpool check out/compile_commands.json", 2, "give this to -p");
}

/// The same through the program.
class ProjectTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  /// Each is a file of p/, and its flags.
  void list(const std::vector<std::pair<std::string, std::string>>& files) const {
    std::vector<std::string> entries;
    for (const auto& [file, flags] : files)
      entries.push_back(fmt::format(
          R"({{"directory": "{0}/p/out", "file": "../{1}", "command": "gcc {2} -c ../{1}"}})",
          here_.path().string(), file, flags));
    here_.write("p/out/compile_commands.json", fmt::format("[{}]", fmt::join(entries, ",")));
  }
};

CPPUNIT_TEST_FIXTURE(ProjectTest, replays_with_each_files_flags_in_another_checkout) {
  here_.write("p/main.c", "#include <assert.h>\nint part(void);\n"
                          "int main(void) { assert(part() + STEP != 12); }\n");
  here_.write("p/part.c", "#include <ten.h>\nint part(void) { return TEN * STEP; }\n");
  here_.write("p/include/ten.h", "#define TEN 10\n");
  list({{"main.c", "-DSTEP=2 -DNDEBUG"}, {"part.c", "-DSTEP=1 -I../include -march=native"}});
  here_.expect("cd p; ctlpool check -p out main.c part.c --save-schedule s", 1, "at main.c:3");
  here_.expect("rm -r p/out; mv p q; ctlpool replay q/s", 1, "violated: assertions");
}

CPPUNIT_TEST_FIXTURE(ProjectTest, takes_gccs_flags_after_dashes_unless_they_may_matter) {
  here_.write("p/a.c", "int most = 0x7fffffff;\nint main(void) { int idle; return most + 1 > 0; }");
  here_.write("p/flags", "-fwrapv -fno-tree-loop-distribute-patterns");
  here_.expect("cd p; ctlpool check a.c -- -Wall -Werror -Wduplicated-cond -flto @flags", 0,
               "verified");
  list({{"a.c", "-fplan9-extensions"}});
  here_.expect("cd p; ctlpool check -p out a.c", 2, "-fplan9-extensions");
  here_.expect("cd p; ctlpool check -p out a.c --drop-flags=-fplan9-extensions", 1, "overflows");
}

CPPUNIT_TEST_FIXTURE(ProjectTest, links_a_librarys_file_only_if_it_is_needed) {
  here_.write("p/main.c", "int near(void);\nint main(void) { return near(); }\n");
  here_.write("p/near.c", "int far(void);\nint near(void) { return far(); }\n");
  here_.write("p/far.c", "int far(void) { return 0; }\n");
  here_.write("p/tool.c", "int main(void) { return 1; }\n");
  list({{"main.c", ""}, {"near.c", ""}, {"far.c", ""}, {"tool.c", ""}, {"start.S", ""}});
  here_.write("p/library", "tool.c\nfar.c\nstart.S\nnear.c\n");
  here_.expect("cd p; ctlpool check -p out main.c --libraries library", 0, "verified");
  here_.expect("cd p; ctlpool check -p out main.c tool.c far.c near.c", 2, "does not link");
}

} // namespace
} // namespace ctlpool::test
