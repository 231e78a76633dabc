// Programs that ask about the machine.

#include <thread>
#include <vector>

#include <unistd.h>

#include "cases.h"

void share_out() {
  std::vector<int> done(std::thread::hardware_concurrency() - 1);
  assert(!done.empty());
}

CASE(one_processor_leaves_no_worker) { // assertions
  share_out();
}
CASE(two_processors_leave_one) { // verified --processors 2
  share_out();
}

void fill_slots() {
  int slots[8];
  for (long processor = 0; processor < sysconf(_SC_NPROCESSORS_ONLN); ++processor)
    slots[processor] = 0;
  assert(slots[std::thread::hardware_concurrency() - 1] == 0);
}

CASE(a_sample_of_machines_proves_nothing) { // incomplete
  fill_slots();
}
CASE(a_large_machine_overruns) { // no-crash --processors 16
  fill_slots();
}
