#pragma once

#include <string>
#include <vector>

#include "run/record.hpp"

namespace ctlpool::report {

/// The records in these files of JSON lines, in the order of an unsharded run. Each shard that is
/// missing or cut short adds an incomplete record. Throws support::InputError for a line that is
/// no record or that repeats one, and std::runtime_error if there is no record at all.
std::vector<run::Record> merge_shards(const std::vector<std::string>& files);

} // namespace ctlpool::report
