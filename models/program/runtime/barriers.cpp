// pthread_barrier_t, and std::barrier for include/barrier. Each phase has a block of its own, on
// which its threads wait, so a slow thread never confuses its phase with a later one.

#include <pthread.h>

#include <bit>
#include <climits>

#include "program/include/bits/barrier_base.h"
#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// Whether this thread is the first to claim the word, whose low half it leaves alone. Threads
/// come here in every order, so the search tries each as the first. It acquires the word.
bool is_first_to_claim(std::uint64_t* word) {
  constexpr std::uint64_t claimed = in_half(Half::high, 1U << 31U);
  return (__atomic_fetch_or(word, claimed, __ATOMIC_SEQ_CST) & claimed) == 0;
}

/// The threads of one phase release and acquire only on its gate, a word that counts them. They
/// find it through `phase`, which orders nothing, since the next phase may have other threads.
struct Barrier {
  std::uint64_t phase; // the gate's address, with the arrivals as its tag; 0 before the first
  unsigned size;
  AnchoredLife life;

  void require_alive() const { life.require("a barrier"); }

  /// Returns the gate.
  std::uint64_t* join_a_phase() {
    constexpr unsigned tag_shift = 48;
    constexpr std::uint64_t one_arrival = std::uint64_t{1} << tag_shift;
    ctlpool_set_collectable(true); // `new` would count as a write, which the others race with
    const auto new_gate =
        std::bit_cast<std::uint64_t>(ctlpool_allocate(sizeof phase, sizeof phase));
    ctlpool_set_collectable(false);
    for (std::uint64_t seen = 0;;) {
      const std::uint64_t joined = (seen != 0 ? seen : new_gate) + one_arrival;
      if (compare_exchange(&phase, seen, joined >> tag_shift == size ? 0 : joined, Order::relaxed))
        return std::bit_cast<std::uint64_t*>(joined & (one_arrival - 1));
    }
  }
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

} // namespace

struct ctlpool_barrier_phase { // NOLINT(readability-identifier-naming): it is in a C header's style
  const ctlpool_barrier* barrier;
  std::uint64_t arrivals; // the low half counts those still expected, and the high half the drops
  std::uint64_t is_over;
  ctlpool_barrier_phase* next; // once it is over
};

namespace {

using Phase = ctlpool_barrier_phase;

void start_phase(ctlpool_barrier& barrier, std::uint32_t expected) {
  barrier.expected = expected;
  barrier.phase = new_unowned<Phase>({&barrier, in_half(Half::low, expected), 0, nullptr});
}

void complete(ctlpool_barrier& barrier, Phase& phase) {
  if (!is_first_to_claim(&phase.arrivals)) return;
  if (barrier.complete != nullptr) barrier.complete(&barrier);
  const auto drops = half_of(Half::high, load_acquire(&phase.arrivals)) & INT_MAX;
  start_phase(barrier, barrier.expected - drops);
  phase.next = barrier.phase;
  store_release(&phase.is_over, 1);
}

Phase& arrive(ctlpool_barrier& barrier, std::ptrdiff_t count, std::uint32_t drops) {
  if (count <= 0)
    ctlpool_misused("a thread arrives at a barrier with a count that is not positive");
  Phase& phase = *barrier.phase;
  const std::uint64_t change = in_half(Half::high, drops) - count;
  const auto expected = half_of(Half::low, fetch_add(&phase.arrivals, change, Order::release));
  if (count > expected) ctlpool_misused("more threads arrive at a barrier than its phase expects");
  if (count == expected) complete(barrier, phase);
  return phase;
}

void wait(const ctlpool_barrier& barrier, const Phase& phase) {
  await(&phase.is_over, Half::low, 1);
  load_acquire(&phase.is_over);
  ctlpool_read(&barrier.complete, sizeof barrier.complete); // it must outlive every wait
}

} // namespace

extern "C" {

int model_pthread_barrierattr_init(Attributes* shared) {
  return shared->init(PTHREAD_PROCESS_PRIVATE);
}
int model_pthread_barrierattr_destroy(Attributes* shared) { return shared->destroy(); }
int model_pthread_barrierattr_setpshared(Attributes* shared, int wanted) {
  return shared->set(wanted, PTHREAD_PROCESS_SHARED);
}

int model_pthread_barrier_init(Barrier* barrier, const Attributes* shared, unsigned size) {
  if (shared != nullptr) shared->require_alive();
  if (size == 0) return EINVAL;
  barrier->life.begin("a barrier");
  barrier->phase = 0;
  barrier->size = size;
  return 0;
}

/// A thread that waits at it has read its life, and races with this.
int model_pthread_barrier_destroy(Barrier* barrier) {
  barrier->require_alive();
  barrier->life.end();
  return 0;
}

/// No thread touches the barrier once the gate is open, so any of them may then destroy it.
int model_pthread_barrier_wait(Barrier* barrier) {
  barrier->require_alive();
  const unsigned size = barrier->size;
  std::uint64_t* const gate = barrier->join_a_phase();
  fetch_add(gate, 1, Order::release);
  await(gate, Half::low, size);
  return is_first_to_claim(gate) ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

void ctlpool_barrier_start(ctlpool_barrier* barrier, std::ptrdiff_t expected) noexcept {
  if (expected < 0 || expected > INT_MAX)
    ctlpool_misused("a barrier's count is negative or above its max()");
  start_phase(*barrier, expected);
}

const Phase* ctlpool_barrier_arrive(ctlpool_barrier* barrier, std::ptrdiff_t count) noexcept {
  return &arrive(*barrier, count, 0);
}

void ctlpool_barrier_arrive_and_drop(ctlpool_barrier* barrier) noexcept { arrive(*barrier, 1, 1); }

void ctlpool_barrier_arrive_and_wait(ctlpool_barrier* barrier) noexcept {
  Phase& phase = arrive(*barrier, 1, 0);
  // The completion function may run on any thread of the phase, and not only on the last to come.
  if (barrier->complete != nullptr) {
    await(&phase.arrivals, Half::low, 0);
    complete(*barrier, phase);
  }
  wait(*barrier, phase);
}

void ctlpool_barrier_wait(const ctlpool_barrier* barrier, const Phase* token) noexcept {
  if (token->barrier != barrier) ctlpool_misused("a thread waits with another barrier's token");
  wait(*barrier, *token);
  if (load_acquire(&token->next->is_over) != 0)
    ctlpool_misused("a thread waits at a barrier with a token that is two phases old");
}
}
