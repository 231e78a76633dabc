#include "properties/conformance/ports.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <vector>

namespace ctlpool::conformance {

Ports::Ports(const Names& command, std::chrono::duration<double> patience, int copies,
             std::uint64_t seed)
    : seed_(seed) {
  while (std::ssize(ports_) < copies) ports_.emplace_back(command, patience);
  ports_.front().start();
}

Finding Ports::run(std::size_t parts, const Part& part) {
  std::mutex mutex; // guards `parts` and these four
  std::size_t begun = 0;
  std::size_t added = 0;
  std::map<std::size_t, Finding> ended_early;
  Finding sum;
  const auto work = [&](Port& port) {
    for (std::unique_lock lock(mutex); begun < parts;) {
      const std::size_t index = begun++;
      lock.unlock();
      std::seed_seq seeds{seed_, seed_ >> 32U, std::uint64_t{index}};
      std::mt19937_64 chance(seeds);
      Finding finding = part(port, index, chance);
      lock.lock();
      if (finding.refutation) parts = std::min(parts, index + 1);
      ended_early.emplace(index, std::move(finding));
      for (; added < parts && ended_early.contains(added); ++added)
        sum.add(ended_early.extract(added).mapped());
    }
  };
  std::vector<std::future<void>> threads;
  for (Port& port : ports_) threads.push_back(std::async(std::launch::async, work, std::ref(port)));
  for (std::future<void>& thread : threads) thread.get();
  return sum;
}

} // namespace ctlpool::conformance
