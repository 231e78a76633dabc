#include "support/resources.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace ctlpool::support {

namespace fs = std::filesystem;

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::optional<std::size_t> cgroup_memory_limit(const fs::path& root) {
  std::optional<std::size_t> tightest;
  const auto read_up_from = [&](fs::path group, const char* mount, const char* file) {
    for (;; group = group.parent_path()) {
      if (std::size_t limit = 0; std::ifstream(root / mount / group / file) >> limit)
        tightest = std::min(limit, tightest.value_or(limit));
      if (group.empty()) return;
    }
  };
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) { // "number:controllers:/path"
    const fs::path group = fs::path(line.substr(line.find(":/") + 1)).relative_path();
    if (line.starts_with("0::")) read_up_from(group, "sys/fs/cgroup", "memory.max");
    if (line.find(":memory:") != std::string::npos)
      read_up_from(group, "sys/fs/cgroup/memory", "memory.limit_in_bytes");
  }
  return tightest;
}

std::size_t address_space_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

std::size_t safe_memory_limit(std::size_t searches_at_once) {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::size_t shared = std::min(physical, cgroup_memory_limit("/").value_or(physical));
  std::size_t own = shared / searches_at_once;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) own = std::min(own, limit.rlim_cur);
  }
  return own / 4 * 3;
}

} // namespace ctlpool::support
