#pragma once

#include <functional>
#include <optional>

#include "replay/schedule_file.hpp"
#include "run/result.hpp"

namespace ctlpool::replay {

using Follow = std::function<run::Replay(const engine::Schedule&)>;

/// Code changes after a schedule is saved: an operation is added, dropped or moved to another
/// function. This looks for few such edits of the schedule after which its property breaks again.
/// It returns the moves of that run, or nothing if a limited number of tries finds none.
std::optional<std::vector<SavedMove>> refit(const SavedSchedule& saved, const Follow& follow);

} // namespace ctlpool::replay
