#include "support/layout.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>

namespace ctlpool::support {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> path_in(const char* variable) {
  const char* const value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return fs::absolute(value);
}

bool is_writable(const fs::path& folder) { return access(folder.c_str(), W_OK) == 0; }

fs::path choose_cache(const Layout& layout) {
  if (const auto chosen = path_in("CTLPOOL_CACHE")) return *chosen;
  fs::path own = layout.prebuilt();
  if (is_writable(fs::exists(own) ? own : layout.home)) return own;
  if (const auto caches = path_in("XDG_CACHE_HOME")) return *caches / "ctlpool";
  if (const auto home = path_in("HOME")) return *home / ".cache/ctlpool";
  return own;
}

} // namespace

Layout Layout::of_this_program() {
  Layout layout{fs::read_symlink("/proc/self/exe").parent_path(), {}};
  if (!fs::is_directory(layout.source() / "models"))
    throw std::runtime_error(layout.source().string() + " is missing: move the program with " +
                             "`make install` or link to it, rather than copy it alone");
  layout.cache = choose_cache(layout);
  return layout;
}

void Layout::create_cache() const {
  std::error_code ignored;
  fs::create_directories(cache, ignored);
  if (!fs::is_directory(cache, ignored) || !is_writable(cache))
    throw std::runtime_error("cannot write models to " + cache.string() +
                             "; set CTLPOOL_CACHE to a folder that you can write");
}

} // namespace ctlpool::support
