#include "support/cache_pruning.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <regex>
#include <string>
#include <vector>

// Other processes may be changing the cache, and it may be read-only, so no error counts here.
namespace ctlpool::support {
namespace {

namespace fs = std::filesystem;
using FileClock = fs::file_time_type::clock;

/// The files and folders that are named after one digest.
struct CacheEntry {
  fs::file_time_type used = fs::file_time_type::min();
  std::uintmax_t bytes = 0;
  std::vector<fs::path> paths;
};

std::uintmax_t bytes_in(const fs::directory_entry& item) {
  std::error_code error;
  std::uintmax_t bytes = item.file_size(error);
  if (!error) return bytes;
  bytes = 0;
  if (item.is_symlink(error)) return bytes;
  for (fs::directory_iterator inner(item, error); inner != end(inner); inner.increment(error))
    bytes += bytes_in(*inner);
  return bytes;
}

} // namespace

std::string entry_name(const Digest& digest) { return "ctlpool-" + digest.hex(); }

fs::path keep_fresh(fs::path entry) {
  std::error_code ignored;
  fs::last_write_time(entry, FileClock::now(), ignored);
  return entry;
}

void prune_cache(const fs::path& cache, std::uintmax_t most_bytes) {
  const std::regex of_an_entry(R"(ctlpool-([0-9a-f]{32})(\.s?o(\.sum)?|\.inputs|\.lock)?)");
  const std::regex of_a_build("ctlpool-scratch-[0-9A-Za-z]{6}");
  const auto now = FileClock::now();
  std::map<std::string, CacheEntry> by_digest;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator item(cache, error); item != end(item); item.increment(error)) {
    const std::string name = item->path().filename();
    const fs::file_time_type used = item->last_write_time(error);
    if (error) continue;
    if (std::smatch match; std::regex_match(name, match, of_an_entry)) {
      CacheEntry& entry = by_digest[match[1]];
      const std::uintmax_t bytes = bytes_in(*item);
      entry.used = std::max(entry.used, used);
      entry.bytes += bytes;
      entry.paths.push_back(*item);
      total += bytes;
    } else if (std::regex_match(name, of_a_build) && now - used > std::chrono::days(1)) {
      fs::remove_all(*item, error);
    }
  }

  std::multimap<fs::file_time_type, const CacheEntry*> by_age;
  for (const auto& [digest, entry] : by_digest) by_age.emplace(entry.used, &entry);
  for (const auto& [used, entry] : by_age) {
    if (total <= most_bytes || now - used < std::chrono::minutes(10)) return;
    for (const fs::path& path : entry->paths) fs::remove_all(path, error);
    total -= entry->bytes;
  }
}

} // namespace ctlpool::support
