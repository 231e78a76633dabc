#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

// How much of this machine a run may use.
namespace ctlpool::support {

int usable_cores();

/// The tightest memory limit of this process's control groups, of either version, under `root`.
std::optional<std::size_t> cgroup_memory_limit(const std::filesystem::path& root);

/// What `ulimit -v` allows. It counts address space that is only reserved, too.
std::size_t address_space_limit();

/// What each of so many searches may use without the system's stepping in.
std::size_t safe_memory_limit(std::size_t searches_at_once);

} // namespace ctlpool::support
