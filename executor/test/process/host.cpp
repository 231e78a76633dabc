// Usage: host SITUATION PLUGIN OTHER_PLUGIN
// The other exports nothing but `plugin`. Some of g++'s symbols would keep it from being unloaded.

#include <dlfcn.h>

#include <latch>
#include <set>
#include <thread>

#include "plugin.hpp"
#include "situations.hpp"

namespace ctlpool::test {
namespace {

char** files = nullptr;

class Loaded {
public:
  explicit Loaded(int which = 0) : handle_(dlopen(files[which], RTLD_NOW | RTLD_LOCAL)) {
    expect(handle_ != nullptr);
  }
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() { dlclose(handle_); }

  const Plugin* operator->() const { return static_cast<Plugin*>(dlsym(handle_, "plugin")); }

private:
  void* handle_;
};

void a_thread_is_the_same_everywhere() {
  const Loaded first(0);
  const Loaded second(1);
  const auto compare = [&] {
    expect(first->current_thread() == &Thread::current());
    expect(second->current_thread() == &Thread::current());
  };
  compare();
  single_thread_executor().submit(compare).get();
  first->own_pool().submit(compare).get();
  second->own_pool().submit(compare).get();
}

void ids_and_names_differ() {
  const Loaded first(0);
  const Loaded second(1);
  std::atomic<int> count = 0;
  std::latch gate(1);
  auto pool = single_thread_executor();
  std::set<TaskId> ids{pool.execute([&] { gate.wait(); })};
  for (int round = 0; round < 4; ++round) {
    std::jthread([&] {
      ids.insert({pool.execute([] {}), first->add_one(pool, count), second->add_one(pool, count)});
    }).join();
  }
  gate.count_down();
  const auto name = [] { return Thread::current().name(); };
  const std::set names{pool.submit(name).get(), first->own_pool().submit(name).get(),
                       second->own_pool().submit(name).get()};
  pool.close();
  expect(ids.size() == 13 && count == 8 && names.size() == 3);
}

void a_worker_outlives_the_plugin_that_started_it() {
  std::atomic<int> count = 0;
  auto pool = single_thread_executor();
  Loaded()->add_one(pool, count);
  expect(pool.submit([&] { return count.load(); }).get() == 1);
}

void a_task_outlives_its_plugin_and_is_interrupted() {
  std::atomic<int> count = 0;
  auto pool = single_thread_executor();
  pool.execute(Task([] {}));
  Loaded()->linger(pool, count);
  await([&] { return count == 1; });
  pool.shutdown_now();
  count = 0;
}

void a_plugin_that_keeps_to_its_own_pool_closes_it_at_dlclose() {
  static std::atomic<int> count = 0;
  {
    const Loaded plugin(1);
    plugin->add_one(plugin->own_pool(), count);
  }
  expect(count == 1 && dlopen(files[1], RTLD_NOW | RTLD_NOLOAD) == nullptr);
  expect(single_thread_executor().submit([] { return true; }).get());
}

} // namespace
} // namespace ctlpool::test

int main(int /*count*/, char** arguments) {
  using namespace ctlpool::test;
  files = arguments + 2;
  return run_one({{"threads", a_thread_is_the_same_everywhere},
                  {"ids", ids_and_names_differ},
                  {"worker", a_worker_outlives_the_plugin_that_started_it},
                  {"task", a_task_outlives_its_plugin_and_is_interrupted},
                  {"unload", a_plugin_that_keeps_to_its_own_pool_closes_it_at_dlclose}},
                 arguments);
}
