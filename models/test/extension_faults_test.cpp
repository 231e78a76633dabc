#include <string>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// One extension holds every case, so that it is compiled once. The pool's maximum picks one.
const std::string extension = R"(#include <cassert>
#include <climits>
#include <cstring>
#include <functional>
#include <map>
#include <unordered_set>
#include <vector>

struct Record {
  char name[4];
  int count;
  void do_nothing() const {}
};
inline int shared = 0;
[[gnu::noinline]] inline void fill(char* text, int size) { std::memset(text, 1, size); }

template <class Shim> void misbehave(int which, ctlpool::Task& task) {
  const int zero = which / 100;
  if (which == 1) { // the other client writes
    if (ctlpool::this_thread::is_interrupted<Shim>()) shared = 1;
    else static_cast<void>(shared + 1);
  } else if (which == 2) {
    int unset;
    if (unset > 0) throw 1;
  } else if (which == 3) {
    const std::unique_ptr<Record> record(new Record);
    if (record->count > 0) throw 1;
  } else if (which == 4) {
    std::function<int()> read;
    {
      int local = 1;
      read = [&local] { return local; };
    }
    read();
  } else if (which == 5) {
    int numbers[2] = {};
    int* const first = numbers;
    first[2 + zero] = 1;
  } else if (which == 6) {
    Record record{};
    fill(record.name, 6);
  } else if (which == 7) {
    static_cast<void>(1 / zero);
  } else if (which == 8) {
    static_cast<void>(INT_MAX - 4 + which);
  } else if (which == 9) {
    delete new int[2];
  } else if (which == 10) {
    const auto first = std::make_unique<int>(), second = std::make_unique<int>();
    assert(first < second);
  } else if (which == 11) {
    assert(task.id() < Shim::unique_id());
  } else if (which == 12) {
    static_cast<void>(std::vector<int>(1)[1 + zero]);
  } else if (which == 13) {
    const Record* const none = zero == 0 ? nullptr : new Record;
    none->do_nothing();
  } else if (which == 14) {
    const int fixed = zero;
    *const_cast<int*>(&fixed) = 1;
  } else if (which == 15) {
    void (*const call)(char*, int) = fill;
    char text[1];
    reinterpret_cast<void (*)(char*)>(call)(text);
  } else if (which == 16) {
    enum Side { left, right } side;
    std::memcpy(&side, &which, sizeof side);
    if (side == left) throw 1;
  } else {
    const std::unordered_set ids{task.id(), Shim::unique_id()};
    std::map<std::string, int> counts{{"a name that is too long to be stored inline", 1}, {"b", 2}};
    counts.erase("b");
    assert(ids.contains(task.id()) && counts.size() == 1);
  }
}

struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
    options.rejection_handler = [](ctlpool::Task& task, ctlpool::BasicPool<Shim>& pool) {
      misbehave<Shim>(pool.maximum_pool_size(), task);
    };
  }
};)";

const std::string patch = R"(--- a/executor/include/ctlpool/pool.hpp
+++ b/executor/include/ctlpool/pool.hpp
@@ -111,2 +111,3 @@
       const Ctl c = ctl_.load();
+      if (maximum_pool_size_.load() == 18) const_cast<Ctl&>(c) = target;
       if (c >= target || ctl_.compare_and_set(c, ctl_of(target, worker_count_of(c)))) return;
)";

/// The code in a scenario's model is held to the same checks as a program.
class ExtensionFaultsTest : public CppUnit::TestFixture {
protected:
  void expect(int which, int exit_code, std::string_view text) {
    here_.write("two.toml", "[pool]\ncore = 1\nmax = " + std::to_string(which) + R"(
[clients]
A = ["shutdown", "execute a"]
B = ["shutdown", "interrupt_self", "execute b"]
)");
    here_.expect("ctlpool check two.toml --extension own.hpp --patch own.patch", exit_code, text);
  }

  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(ExtensionFaultsTest, finds_what_an_optimiser_or_a_real_run_would_hide) {
  here_.write("own.hpp", extension);
  here_.write("own.patch", patch);
  expect(1, 1, "violated: no-data-race");
  expect(2, 1, "violated: no-uninitialised-read");
  expect(3, 1, "violated: no-uninitialised-read");
  expect(4, 1, "a local variable is used after its end");
  expect(5, 1, "past the end of a local variable");
  expect(6, 1, "past the end of a member");
  expect(7, 1, "divides by zero");
  expect(8, 1, "a signed integer overflows");
  expect(9, 1, "a block from new[]");
  expect(10, 1, "assert(first < second) fails");
  expect(11, 1, "assert(task.id() < Shim::unique_id()) fails");
  expect(12, 1, "no-crash");
  expect(13, 1, "null");
  expect(14, 1, "a const variable is changed");
  expect(15, 1, "argument");
  expect(16, 1, "enumeration");
  expect(17, 0, "verified");
  expect(18, 1, "a const variable is changed");
}

} // namespace
} // namespace ctlpool::test
