// Scenarios let no allocation fail, so the executor meets each failure here, as part of a program.
// options: --allocation-failures any --patch pool_out_of_memory.patch

/// With it, shutdown_now() hides that it had no memory for its list. One build serves both ways.
bool has_the_seeded_bug = false;

#include <ctlpool/ctlpool.hpp>

#include "cases.h"

/// Only one allocation of a schedule fails.
template <class Call> static auto retried(Call call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return call();
  }
}

template <class Call> static bool succeeds(Call call) {
  try {
    call();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const ctlpool::RejectedExecution&) {
    return false;
  }
}

CASE(each_accepted_task_runs) { // verified
  int runs = 0;
  int accepted = 0;
  auto pool = retried([] { return ctlpool::single_thread_executor(); });
  accepted += succeeds([&] { pool.execute([&] { ++runs; }); });
  accepted += succeeds([&] { pool.submit([&] { ++runs; }); });
  pool.close();
  assert(accepted >= 1 && runs == accepted && pool.is_terminated());
}

static void stop_with_two_tasks() {
  int runs = 0;
  int accepted = 0;
  auto pool = retried([] { return ctlpool::single_thread_executor(); });
  for (int task = 0; task < 2; ++task) accepted += succeeds([&] { pool.execute([&] { ++runs; }); });
  const int handed_back = retried([&] { return pool.shutdown_now(); }).size();
  pool.close();
  assert(runs + handed_back == accepted && pool.is_terminated());
}

CASE(each_accepted_task_runs_or_is_handed_back) { // verified
  stop_with_two_tasks();
}

CASE(shutdown_now_hides_its_failure) { // assertions
  // says: an allocation fails
  has_the_seeded_bug = true;
  stop_with_two_tasks();
}
