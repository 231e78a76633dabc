// What the checker cannot model matters only on a schedule that comes to it.
// flags: -w
#include <immintrin.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "cases.h"
#include "together.hpp"

int zero = 0;
int elsewhere(void* place);
extern int unknown_setting;
extern "C" [[gnu::weak]] void optional_hook();

struct Remote : std::runtime_error {
  ~Remote() override;
};

struct Files {
  virtual void work() {}
  virtual void open() { std::fopen("a", "r"); }
};

CASE(none_of_it_runs) { // verified
  Files files;
  static Files* const volatile pointer = &files;
  pointer->work();
  if (zero != 0) std::ofstream("a") << unknown_setting;
  if (optional_hook != nullptr) optional_hook();
  try {
    throw std::runtime_error("a");
  } catch (const Remote&) {
    assert(false);
  } catch (const std::exception&) {
  }
}

CASE(library_is_called_through_a_pointer) { // incomplete
  // says: a call of fopen, which the checker cannot model
  Files files;
  static Files* const volatile pointer = &files;
  pointer->open(); // here
}

CASE(function_has_no_definition) { // incomplete
  // says: a call of elsewhere, which none of the files defines
  elsewhere(&zero); // here
}

CASE(variable_has_no_definition) { // incomplete
  // says: a use of unknown_setting
  assert(unknown_setting == 0); // here
}

CASE(table_leads_to_an_unknown_variable) { // incomplete
  static int* const settings[] = {&zero, &unknown_setting};
  assert(*settings[zero + 1] == 0); // here
}

CASE(stream_has_a_buffer_of_the_programs) { // incomplete
  struct Buffer : std::streambuf {
    int overflow(int letter) override { return letter; }
  } buffer;
  std::ostream(&buffer) << 1;
}

CASE(only_one_schedule_calls_it) { // incomplete
  static std::atomic<bool> is_ready;
  together([] { is_ready = true; }, [] { is_ready || std::remove("a"); });
}

CASE(assembly_computes) { // incomplete
  // says: inline assembly
  asm volatile("incl %0" : "+m"(zero)); // here
}

CASE(alloca_piles_up) { // incomplete
  // says: alloca() in a loop
  for (int round = zero; round < 2; ++round) *static_cast<char*>(__builtin_alloca(round + 1)) = 0;
}

CASE(local_is_too_large) { // incomplete
  // says: more than 256 KiB
  char buffer[300'000];
  buffer[zero] = 1;
}

// ---- Fences

template <class Fence> void store_then_load(Fence fence) {
  static std::atomic<int> flags[2];
  static int seen[2];
  const auto side = [=](int own) {
    flags[own].store(1, std::memory_order_relaxed);
    fence();
    seen[own] = flags[1 - own].load(std::memory_order_relaxed);
  };
  together([=] { side(0); }, [=] { side(1); });
  assert(seen[0] + seen[1] > 0);
}

CASE(mfence_orders_a_store_before_a_load) { // verified
  store_then_load([] { asm volatile("mfence" ::: "memory"); });
}

CASE(so_does_its_intrinsic) { // verified
  store_then_load([] { _mm_mfence(); });
}

CASE(so_does_a_locked_sum) { // verified
  store_then_load([] { asm volatile("lock; addl $0,-4(%%rsp)" ::: "memory", "cc"); });
}

CASE(pause_and_the_weaker_fences_do_not) { // assertions
  store_then_load([] {
    asm volatile("rep; nop" ::: "memory");
    _mm_sfence();
  });
}
