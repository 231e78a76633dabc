// Fails after STEPS operations, to give a trace of that length. With 0 it passes.

#include <atomic>
#include <cassert>
#include <thread>

#ifndef STEPS
#define STEPS 0
#endif

int main() {
  std::atomic<int> count{0};
  std::thread counter([&] {
    while (count.fetch_add(1) < STEPS) {
    }
  });
  counter.join();
  assert(count.load() == 1);
}
