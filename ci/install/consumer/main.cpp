#include <ctlpool/ctlpool.hpp>

#include <cstdio>

bool plugin_sees_an_interrupt();

// A global pool closes after main, when this thread's thread-local variables are gone.
ctlpool::ThreadPoolExecutor pool = ctlpool::fixed_thread_pool(2);

int main() {
  // A shared library that hides its symbols must still agree on which thread is which.
  const auto answer = pool.submit([] {
    ctlpool::this_thread::interrupt();
    return plugin_sees_an_interrupt() ? 42 : 0;
  });
  pool.execute([answer] { std::printf("%d\n", answer.get()); });
}
