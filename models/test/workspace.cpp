#include "test/workspace.hpp"

#include <csignal>
#include <fstream>
#include <limits>

#include "support/input.hpp"
#include "support/layout.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {

void Workspace::write(const std::string& file, const std::string& text) const {
  std::filesystem::create_directories((path() / file).parent_path());
  std::ofstream out(path() / file);
  CPPUNIT_ASSERT_MESSAGE("cannot write " + file, out << text << std::flush);
}

std::string Workspace::read(const std::string& file) const {
  return support::read_file(path() / file, std::numeric_limits<std::size_t>::max());
}

Ran Workspace::run(const std::string& script) const {
  const std::string wrapper = R"(unset GITHUB_ACTIONS GLIBC_TUNABLES
    export PATH="$1:$PATH" MODELS="$1/source/models"
    timeout -s KILL 300 bash -c "$2" >.out 2>.err </dev/null
    echo $? >.code)";
  support::run_tool(
      {"bash", "-c", wrapper, "bash", support::Layout::of_this_program().home, script}, path(),
      "cannot run a script:");
  Ran ran{std::stoi(read(".code")), read(".out"), read(".err")};
  CPPUNIT_ASSERT_MESSAGE("this was killed, or did not end:\n" + script + "\n" + ran.out + ran.err,
                         ran.exit_code != 128 + SIGKILL);
  return ran;
}

std::string Workspace::expect(const std::string& script, int exit_code, std::string_view text,
                              std::source_location where) const {
  const Ran ran = run(script);
  std::string output = ran.out + ran.err;
  CppUnit::assertEquals(exit_code, ran.exit_code,
                        {where.file_name(), static_cast<int>(where.line())},
                        "the exit code of " + script + "\n" + output);
  expect_contains(output, text, where);
  return output;
}

} // namespace ctlpool::test
