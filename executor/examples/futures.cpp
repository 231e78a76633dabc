// Results, time-outs and cancellation.

#include <chrono>
#include <cstdio>
#include <functional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include <ctlpool/ctlpool.hpp>

using namespace std::chrono_literals;

int main() {
  auto pool = ctlpool::fixed_thread_pool(3, ctlpool::named_threads("example"));

  const auto name = pool.submit([] { return ctlpool::Thread::current().name(); });
  std::printf("the first task ran on %s\n", name.get().c_str());

  const auto squarer = [](int number) { return [number] { return number * number; }; };
  int sum = 0;
  for (const auto& square :
       pool.invoke_all(std::views::iota(1, 11) | std::views::transform(squarer)))
    sum += square.get();
  std::printf("ten squares add up to %d\n", sum);

  const std::vector<std::function<std::string()>> mirrors{
      []() -> std::string { throw std::runtime_error("down"); },
      [] {
        ctlpool::this_thread::sleep_for(1h); // until invoke_any cancels it
        return "the slow mirror";
      },
      [] { return "the fast mirror"; }};
  std::printf("%s answered\n", pool.invoke_any(mirrors).c_str());

  const auto search = pool.submit([](const std::stop_token& token) {
    while (!token.stop_requested()) std::this_thread::yield();
  });
  if (!search.wait(10ms) && search.cancel(/*may_interrupt=*/true))
    std::puts("the endless search was cancelled");
}
