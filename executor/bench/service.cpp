#include "service.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <random>

namespace ctlpool::bench {
namespace {

using Seconds = std::chrono::duration<double>;

[[gnu::noinline]] void churn(long steps) {
  std::uint64_t state = 1;
  for (long step = 0; step < steps; ++step) {
    state = (state ^ state >> 7) * 6364136223846793005;
    asm volatile("" : "+r"(state)); // or the compiler would drop the loop
  }
}

long steps_a_microsecond() {
  constexpr long steps = 200'000;
  double best = 1;
  for (int round = 0; round < 200; ++round) best = std::min(best, seconds_of([] { churn(steps); }));
  return static_cast<long>(steps / best / 1e6);
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double others_processor_seconds() {
  return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

} // namespace

void work(int microseconds) {
  static const long steps = steps_a_microsecond();
  churn(microseconds * steps);
}

double microseconds_at(double share, Times& times) {
  const auto at = times.begin() + static_cast<long>(share * static_cast<double>(times.size() - 1));
  std::ranges::nth_element(times, at);
  return Seconds(*at).count() * 1e6;
}

void Tally::add() {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t thread = threads++;
  ++counts_[thread % counts_.size()].tasks;
}

long Tally::total() const {
  long sum = 0;
  for (const Count& count : counts_) sum += count.tasks;
  return sum;
}

void Tally::await(long count) const {
  while (total() < count) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

double Tally::nanoseconds_each(long count, Clock::time_point start) const {
  await(count);
  return Seconds(Clock::now() - start).count() * 1e9 / static_cast<double>(count);
}

double keep_timetable(Load load, const std::function<void(int)>& submit) {
  double cores = 0;
  std::jthread([&] {
    prctl(PR_SET_TIMERSLACK, 1); // for this thread alone, so the pools' own naps keep the default
    std::mt19937 random(1);
    std::exponential_distribution<double> exponential;
    const Seconds gap(static_cast<double>(load.burst) / load.rate);
    const double before = others_processor_seconds();
    const double seconds = seconds_of([&] {
      Clock::time_point due = Clock::now();
      for (int sent = 0; sent < load.operations; ++sent) {
        if (sent % load.burst == 0) {
          due += std::chrono::round<Clock::duration>(load.is_poisson ? gap * exponential(random)
                                                                     : gap);
          std::this_thread::sleep_until(due);
        }
        submit(sent);
      }
    });
    cores = (others_processor_seconds() - before) / seconds;
  }).join();
  return cores;
}

} // namespace ctlpool::bench
