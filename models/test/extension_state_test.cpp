#include <string>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// The state that an extension brings into a scenario's model.
class ExtensionStateTest : public CppUnit::TestFixture {
protected:
  /// Both clients run `on_rejection`, at any time.
  void expect(const std::string& globals, const std::string& on_rejection, int exit_code,
              std::string_view text) {
    here_.write("two.toml", R"([pool]
core = 1
max = 1
[clients]
A = ["shutdown", "execute a"]
B = ["shutdown", "execute b"]
)");
    here_.write("own.hpp", globals + R"(
struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.rejection_handler = [](ctlpool::Task&, ctlpool::BasicPool<Shim>&) {)" +
                               on_rejection + R"(
    };
  }
};)");
    here_.expect("ctlpool check two.toml --extension own.hpp", exit_code, text);
  }

private:
  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(ExtensionStateTest, globals_start_afresh_on_each_schedule) {
  expect(R"(#include <atomic>
#include <cstdlib>
#include <iostream>
#include <vector>
inline std::atomic<int> left = 2;
inline const std::vector<int> table{1, 2};)",
         R"(static const std::vector<int> copy = (--left, ++left, table);
if (--left < 0 || copy.at(1) != 2) std::abort();)",
         0, "verified");
}

CPPUNIT_TEST_FIXTURE(ExtensionStateTest, globals_can_race) {
  expect("inline int rejected = 0;", "++rejected;", 1, "no-data-race");
}

CPPUNIT_TEST_FIXTURE(ExtensionStateTest, names_a_call_that_it_cannot_model) {
  expect("#include <mutex>\ninline std::mutex mutex;", "const std::lock_guard lock(mutex);", 3,
         "a call of pthread_mutex_lock");
}

CPPUNIT_TEST_FIXTURE(ExtensionStateTest, names_a_thread_local_variable) {
  expect("inline thread_local int depth = 0;", "++depth;", 3, "the thread-local variable depth");
}

} // namespace
} // namespace ctlpool::test
