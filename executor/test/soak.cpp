// Usage: soak TASKS. Pushes that many tasks through one pool while tasks throw, futures are
// cancelled, the sizes change and workers come and go. Fails if a task is lost or runs twice, or if
// memory or the number of threads grows.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "ctlpool/ctlpool.hpp"

namespace {

using namespace std::chrono_literals;
using namespace ctlpool;

constexpr int rounds = 20;
constexpr int producers = 3;
constexpr int most_workers = 8;
constexpr long most_threads = 8 * most_workers; // those that are ending count too
constexpr long most_growth_kib = 16 * 1024;

struct Planned {};

/// What was handed over, and what became of it.
struct Totals {
  std::atomic<std::uint64_t> sum_of_numbers_sent = 0;
  std::atomic<std::uint64_t> sum_of_numbers_run = 0;
  std::atomic<long> throwers_sent = 0;
  std::atomic<long> throws_caught = 0;
  std::atomic<long> futures_cancelled = 0;
  std::atomic<long> wrong_results = 0;
  std::atomic<long> threads_made = 0;
  std::shared_ptr<int> held_by_functions = std::make_shared<int>();
};

long process_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  long value = 0;
  for (std::string word; status >> word;) {
    if (word == field && status >> value) return value;
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

void send_future(ThreadPoolExecutor& pool, Totals& totals, std::uint64_t number) {
  const auto future = pool.submit([number, held = totals.held_by_functions] { return number; });
  // Some wait for their result, which lets the workers run dry and time out.
  const bool cancelled = number % 7 != 0 && future.cancel(number % 3 == 0);
  if (cancelled) ++totals.futures_cancelled;
  if (cancelled ? !future.is_cancelled() : future.get(60s) != number) ++totals.wrong_results;
}

void send(ThreadPoolExecutor& pool, Totals& totals, std::uint64_t first, std::uint64_t end) {
  std::uint64_t sum = 0;
  for (std::uint64_t number = first; number < end; ++number) {
    if (number % 2003 == 0) {
      ++totals.throwers_sent;
      try {
        pool.execute([] { throw Planned(); });
      } catch (const Planned&) { // it ran on this thread
        ++totals.throws_caught;
      }
    } else if (number % 101 == 0) {
      send_future(pool, totals, number);
    } else {
      sum += number;
      pool.execute([&totals, number] { totals.sum_of_numbers_run += number; });
    }
  }
  totals.sum_of_numbers_sent += sum;
}

void keep_resizing(ThreadPoolExecutor& pool, const std::stop_token& stop, long& peak_threads) {
  for (int turn = 0; !stop.stop_requested(); ++turn) {
    const int maximum = 1 + turn % most_workers;
    pool.set_core_pool_size(0);
    pool.set_maximum_pool_size(maximum);
    pool.set_core_pool_size(turn % 5 % (maximum + 1));
    pool.allow_core_thread_time_out(turn % 3 == 0);
    pool.purge();
    peak_threads = std::max(peak_threads, process_status("Threads:"));
    std::this_thread::sleep_for(1ms);
  }
}

bool check(bool holds, const char* claim) {
  std::printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
  return holds;
}

bool soak(std::uint64_t tasks) {
  Totals totals;
  long peak_threads = 0;
  std::vector<long> resident_kib;
  ThreadPoolExecutor pool(
      {.keep_alive_time = 20us,
       .work_queue = linked_queue(2000),
       .thread_factory =
           [&](Task body) {
             ++totals.threads_made;
             return std::make_unique<Thread>(std::move(body));
           },
       .rejection_handler = CallerRunsPolicy(),
       .uncaught_exception_handler = [&](const std::exception_ptr&) { ++totals.throws_caught; }});
  {
    const std::jthread resizer(
        [&](const std::stop_token& stop) { keep_resizing(pool, stop, peak_threads); });
    constexpr std::uint64_t shares = std::uint64_t{rounds} * producers;
    for (std::uint64_t share = 0; share < shares;) {
      std::vector<std::jthread> senders;
      for (; senders.size() < producers; ++share) {
        senders.emplace_back(send, std::ref(pool), std::ref(totals), tasks * share / shares,
                             tasks * (share + 1) / shares);
      }
      senders.clear();
      resident_kib.push_back(process_status("VmRSS:"));
    }
  }
  pool.close();

  const long settled = resident_kib[rounds / 4];
  std::printf("%s tasks: %ld threw, %ld were cancelled; %ld workers started, at most %ld threads; "
              "%ld KiB resident after %d rounds and %ld KiB after %d\n",
              std::to_string(tasks).c_str(), totals.throwers_sent.load(),
              totals.futures_cancelled.load(), totals.threads_made.load(), peak_threads, settled,
              rounds / 4 + 1, resident_kib.back(), rounds);
  return std::ranges::min({
      check(totals.sum_of_numbers_run == totals.sum_of_numbers_sent, "each task ran once"),
      check(totals.throws_caught == totals.throwers_sent, "each exception was reported once"),
      check(totals.wrong_results == 0, "each future was cancelled or had its own result"),
      check(totals.held_by_functions.use_count() == 1, "each function was destroyed"),
      check(peak_threads <= most_threads, "the number of threads stayed flat"),
      check(resident_kib.back() - settled <= most_growth_kib, "memory stayed flat"),
  });
}

} // namespace

int main(int argc, char** argv) {
  const std::string tasks = argc == 2 ? argv[1] : "";
  if (tasks.empty() || tasks.size() > 15 || tasks.find_first_not_of("0123456789") != tasks.npos) {
    std::fputs("usage: soak TASKS, a number of up to 15 digits\n", stderr);
    return 2;
  }
  return soak(std::stoull(tasks)) ? 0 : 1;
}
