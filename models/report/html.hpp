#pragma once

#include <span>
#include <string>

#include "run/record.hpp"

namespace ctlpool::report {

/// One page that needs no other file: the records as JSON, and the script in page/ that shows them.
std::string to_html(std::span<const run::Record> records);

} // namespace ctlpool::report
