// The final state of a program that is checked alone. Each thread writes only its own place.
#include <string.h>

static const void* named[4];
static char final_state[] = "----------";

static void ctlpool_oracle_name(int place, const void* ticket) { named[place] = ticket; }
static void ctlpool_oracle_record(int place, int value) { final_state[place] = '0' + (value & 7); }
static void ctlpool_oracle_report(const void* ticket, int value) {
  for (int place = 0; place < 4; ++place) {
    if (named[place] == ticket) ctlpool_oracle_record(place, value);
  }
}
