#include "plugin.hpp"

#include "situations.hpp"

namespace {

using namespace ctlpool;

TaskId add_one(ThreadPoolExecutor& pool, std::atomic<int>& count) {
  return pool.execute([&count] { ++count; });
}

void linger(ThreadPoolExecutor& pool, std::atomic<int>& count) {
  pool.execute(Task([&count] {
    ++count;
    test::expect(test::throws<Interrupted>([] { this_thread::sleep_for(forever); }));
    test::await([&] { return count == 0; });
  }));
}

ThreadPoolExecutor& own_pool() {
  static auto pool = single_thread_executor();
  return pool;
}

// dlopen holds the loader's lock meanwhile, so the worker must not need it.
const bool has_worked_while_loading = single_thread_executor().submit([] { return true; }).get();

} // namespace

extern "C" [[gnu::visibility("default")]] const Plugin plugin{
    add_one, linger, []() -> const void* { return &Thread::current(); }, own_pool};
