#pragma once

#include <filesystem>
#include <string>

#include "replay/schedule_file.hpp"
#include "run/result.hpp"
#include "support/layout.hpp"

namespace ctlpool::replay {

/// `violated` if the run broke a property, and otherwise `incomplete`: one schedule proves nothing.
/// `search_command` is offered when the schedule is of no more use.
run::Result judge(const SavedSchedule& saved, run::Replay run, const std::string& search_command);

/// Reads a user's file, with a limit on its size.
Attachment attach(const std::filesystem::path& file);
/// Writes the copy to the cache, where a trace and a debugger can find it, and returns its path.
std::filesystem::path unpack(const Attachment& file, const support::Layout& layout);

} // namespace ctlpool::replay
