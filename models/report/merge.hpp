#pragma once

#include <string>
#include <vector>

#include "report/record.hpp"

namespace ctlpool::report {

/// The records in these files of JSON lines, in the order of an unsharded run. Each shard that is
/// missing or cut short adds an incomplete record. Throws scenario::InputError for a line that is
/// no record or that repeats one, and std::runtime_error if there is no record at all.
std::vector<Record> merge_shards(const std::vector<std::string>& files);

} // namespace ctlpool::report
