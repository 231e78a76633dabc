#include "support/origin.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

class TraceNamesTest : public CppUnit::TestFixture {
protected:
  /// The object of each operation in the source, but for unlocking, up to the end of main().
  std::string objects_in(const std::string& file, const std::string& source) {
    here_.write(file, source);
    here_.expect("ctlpool check " + file + " --json | tee report; exit ${PIPESTATUS[0]}", 1,
                 "exits with status 1");
    return here_
        .run(R"(jq -j '.violation.trace[] | select(.line > 0 and .operation != "unlock")
                       | .object | select(. != "") + " "' report)")
        .out;
  }

  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(TraceNamesTest, objects_go_by_their_variables_however_they_are_declared) {
  here_.write("account.hpp", R"(#include <atomic>
#include <condition_variable>
#include <mutex>
using Guard = std::mutex;
template <class T> using Shared = std::atomic<T>;
struct Base { long id; Shared<int> visits; };
struct Account : Base { int balance; Guard door_; std::condition_variable paid; };
)");
  const std::string objects = objects_in("names.cpp", R"(#include <array>
#include <memory>
#include <vector>
#include "account.hpp"
Guard global;
Account bank;
auto deduced = std::atomic<int>(1);
Shared<int> left, right;
thread_local Shared<int> per_thread;
std::array<Shared<int>, 2> slots;
void by_reference(Guard& parameter) { const std::lock_guard hold(parameter); }
int main() {
  left = right + deduced;
  const auto account = std::make_unique<Account>();
  by_reference(account->door_);
  auto& alias = account->door_;
  alias.lock();
  account->paid.notify_all();
  ++account->visits;
  { const std::scoped_lock both(global, bank.door_); }
  std::vector<Guard> forks(2);
  for (int i = 0; i < 2; ++i) forks[i].lock();
  Guard local;
  [&] { local.lock(); }();
  slots[1] = per_thread.load();
  return 1;
}
)");
  CPPUNIT_ASSERT_EQUAL(std::string("right deduced left door door paid visits global door#2 forks "
                                   "forks#2 local per_thread slots "),
                       objects);
}

CPPUNIT_TEST_FIXTURE(TraceNamesTest, the_parts_of_a_primitive_take_its_name) {
  const std::string objects = objects_in("parts.cpp", R"(#include <latch>
#include <semaphore>
#include <shared_mutex>
std::shared_mutex table;
std::binary_semaphore turn(1);
std::latch done(1);
int main() {
  table.lock_shared();
  turn.acquire();
  done.count_down();
  return 1;
}
)");
  for (const char* name : {"table ", "turn ", "done "}) expect_contains(objects, name);
  for (const char* number : {"atomic#", "lock#", "condition#"})
    CPPUNIT_ASSERT_MESSAGE(objects, objects.find(number) == std::string::npos);
}

CPPUNIT_TEST_FIXTURE(TraceNamesTest, objects_of_c_have_names) {
  const std::string objects = objects_in("names.c", R"(#include <pthread.h>
#include <stdlib.h>
typedef struct { int size; pthread_mutex_t guard; pthread_cond_t filled; _Atomic int users; } Box;
struct { pthread_mutex_t first; int plain; } pair;
static void enter(void* raw) { pthread_mutex_lock(&((Box*)raw)->guard); }
int main(void) {
  Box* box = calloc(1, sizeof *box);
  enter(box);
  pthread_cond_signal(&box->filled);
  ++box->users;
  pthread_mutex_lock(&pair.first);
  __atomic_store_n(&pair.plain, 1, __ATOMIC_SEQ_CST);
  return 1;
}
)");
  CPPUNIT_ASSERT_EQUAL(std::string("guard filled users first plain "), objects);
}

CPPUNIT_TEST_FIXTURE(TraceNamesTest, a_users_folders_may_have_the_names_of_ours) {
  const std::string source = R"(#include <atomic>
std::atomic<int> flag;
int main() { return flag.load(std::memory_order_relaxed); }
)";
  for (const std::string folder : {"models/engine/", "models/program/runtime/", "include/c++/"}) {
    const std::string file = here_.path() / folder / "fails.cpp";
    CPPUNIT_ASSERT_EQUAL(std::string("flag "), objects_in(folder + "fails.cpp", R"(#include <atomic>
std::atomic<int> flag;
int main() { return ++flag; }
)"));
    here_.expect("jq -c '[.violation.trace[].frames[].file] | unique' report", 0,
                 "[\"" + file + "\"]");
    // The pass trusts the weak orders of the library alone.
    here_.write(folder + "weak.cpp", source);
    here_.expect("ctlpool check $PWD/" + folder + "weak.cpp --memory-model sc", 0, "bounded");
  }
}

CPPUNIT_TEST_FIXTURE(TraceNamesTest, a_path_tells_whose_code_it_is) {
  using enum support::Origin;
  for (const auto& [file, origin] :
       {std::pair{"models/moved/anywhere.hpp", checker},
        {"./executor/include/ctlpool/pool.hpp", user},
        {"/home/me/models/engine/queue.hpp", user},
        {"/usr/src/app/queue.hpp", user},
        {"/usr/include/boost/any.hpp", installed_library},
        {"/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/mutex",
         standard_library}})
    CPPUNIT_ASSERT_MESSAGE(file, support::origin_in_model(file) == origin);
}

} // namespace
} // namespace ctlpool::test
