// The operations of a generated program, as the shim of a scenario's model performs them.
#include "engine/cached/abi/abi.hpp"

using Mutex = std::uint64_t;
using Condition = char;
using Thread = char; // a group of threads

extern "C" void ctlpool_oracle_fail() noexcept;

#define OPERATION static __attribute__((unused))
// One register stays in memory, as a local variable whose address is passed on does.
#define REGISTERS                                                                                  \
  int r0 = 0, in_memory = 0;                                                                       \
  int& r1 = *passed_on(&in_memory)
#define CHECK(condition) ((condition) ? void() : ctlpool_oracle_fail())

OPERATION __attribute__((noinline)) int* passed_on(int* address) { return address; }
OPERATION void lock(Mutex* mutex) { ctlpool_sched_lock(mutex, false); }
OPERATION int try_lock(Mutex* mutex) { return ctlpool_sched_try_lock(mutex, false); }
OPERATION void unlock(Mutex* mutex) { ctlpool_sched_unlock(mutex); }
OPERATION void wait_on(Condition* condition, Mutex* mutex) {
  ctlpool_sched_wait(condition, mutex, false, nullptr);
}
OPERATION int times_out(Condition* condition, Mutex* mutex) {
  return ctlpool_sched_wait(condition, mutex, true, nullptr) ==
         ctlpool::engine::cached::woken_by_time_out;
}
OPERATION void notify_one(Condition* condition) { ctlpool_sched_notify(condition, false); }
OPERATION void notify_all(Condition* condition) { ctlpool_sched_notify(condition, true); }
OPERATION __attribute__((noinline)) void* allocate(std::size_t size) {
  return __builtin_memset(ctlpool_allocate(size, alignof(void*)), 0, size);
}
OPERATION void release(void* block) { ctlpool_free(block); }
OPERATION void spawn(Thread* thread, void (*body)(void*), void* argument) {
  ctlpool_sched_spawn(body, argument, thread);
}
OPERATION void join(const Thread* thread) { ctlpool_sched_join(thread); }

#define BODY(name) void name(void* argument)
#define RETURN return

/// The search renames such a block, and forgets it once nothing points to it.
static void* new_ticket(std::size_t size) {
  ctlpool_set_collectable(true);
  void* const ticket = allocate(size);
  ctlpool_set_collectable(false);
  return ticket;
}
static void drop_ticket(void* /*ticket*/) {}

/// Nothing tells like threads apart: they are of one group, and their tickets are forgotten.
static Thread* start_all(int count, BODY((*const bodies[])), void* arguments[]) {
  auto* const group = static_cast<Thread*>(allocate(sizeof(Thread)));
  for (int index = 0; index < count; ++index) {
    void* const argument = arguments[index];
    arguments[index] = nullptr;
    spawn(group, bodies[index], argument);
  }
  return group;
}
static void join_all(int /*count*/, Thread* group) {
  join(group);
  release(group);
}

#define SHARED(ticket) (ticket)->shared
#define DEFINE_GLOBALS
#define MAIN extern "C" void ctlpool_model_main(void*)
#define RUN(program)                                                                               \
  auto* const shared = static_cast<Shared*>(allocate(sizeof(Shared)));                             \
  run(program, shared);                                                                            \
  release(shared)
