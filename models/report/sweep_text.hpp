#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/record.hpp"

// A sweep's records are batches of scenarios. They are shown by size and by cause, not one by one.
namespace ctlpool::report {

/// Counts `cause` in with its like, or else appends it.
void add_cause(std::vector<run::Cause>& causes, const run::Cause& cause);

/// Of all the batches, in the order in which they first appear.
std::vector<run::Cause> causes_in(std::span<const run::Record> records);

std::string causes_text(std::span<const run::Cause> causes);

/// A record for each cause on each variant and engine. Its tally holds that cause and no counts.
std::vector<run::Record> records_by_cause(std::span<const run::Record> records);

/// A record for each size of each sweep. Its tally holds the sum of the batches and no causes.
std::vector<run::Record> records_by_size(std::span<const run::Record> records);

/// The causes, then a row for each size. Empty if no record is a sweep's.
std::string sweep_text(std::span<const run::Record> records);

} // namespace ctlpool::report
