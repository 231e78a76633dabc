// Small programs on the cached engine, for the parts of the library that scenario files cannot
// express. The scenario that the engine passes in has nothing but a program's name.

#include <array>
#include <string_view>

#include "coverage/programs/companion_programs.hpp"
#include "coverage/programs/future_programs.hpp"
#include "coverage/programs/pool_programs.hpp"
#include "coverage/programs/queue_programs.hpp"
#include "coverage/programs/timer_programs.hpp"
#include "scenario/scenario.hpp"

// So that a method that nothing calls has probes too.
template class ctlpool::BasicPool<ctlpool::coverage::Shim>;
template class ctlpool::BasicThreadPoolExecutor<ctlpool::coverage::Shim>;
template class ctlpool::BasicFuture<ctlpool::coverage::Shim, int>;

namespace ctlpool::coverage {
namespace {

struct Program {
  const char* name;
  void (*run)();
};

constexpr auto programs = std::to_array<Program>({
    {"refuses_bad_settings", refuses_bad_settings},
    {"changes_settings", changes_settings},
    {"replaces_factory_and_handler", replaces_factory_and_handler},
    {"counts_while_workers_run", counts_while_workers_run},
    {"describes_itself", describes_itself},
    {"reports_what_hooks_and_factories_throw", reports_what_hooks_and_factories_throw},
    {"stands_in_while_interrupted", stands_in_while_interrupted},
    {"refuses_to_close_from_within", refuses_to_close_from_within},
    {"interrupted_close_stops_the_pool", interrupted_close_stops_the_pool},
    {"moves", moves},
    {"drains_a_queue_that_holds_back", drains_a_queue_that_holds_back},
    {"stops_tokens", stops_tokens},
    {"sleeps", sleeps},
    {"resizes", resizes},
    {"calls_on_shutdown", calls_on_shutdown},
    {"stops_short_of_memory", stops_short_of_memory},
    {"replaces_a_worker_whose_queue_throws", replaces_a_worker_whose_queue_throws},
    {"stands_in_for_a_queue_that_throws", stands_in_for_a_queue_that_throws},
    {"explains_errors", explains_errors},
    {"waits_with_a_time_out", waits_with_a_time_out},
    {"moves_a_result_out_once", moves_a_result_out_once},
    {"result_that_cannot_be_stored", result_that_cannot_be_stored},
    {"stops_a_submitted_task", stops_a_submitted_task},
    {"runs_a_future_once", runs_a_future_once},
    {"hands_a_task_on", hands_a_task_on},
    {"runs_a_future_until_it_throws", runs_a_future_until_it_throws},
    {"invokes_all", invokes_all},
    {"invokes_all_in_time", invokes_all_in_time},
    {"invokes_any", invokes_any},
    {"invokes_any_in_vain", invokes_any_in_vain},
    {"removes_across_blocks", removes_across_blocks},
    {"grows_and_shrinks", grows_and_shrinks},
    {"reuses_an_arrays_room", reuses_an_arrays_room},
    {"room_in_queues", room_in_queues},
    {"cancelled_taker_leaves_its_task", cancelled_taker_leaves_its_task},
    {"describes_its_timers", describes_its_timers},
    {"keeps_timers_from_a_handler", keeps_timers_from_a_handler},
    {"outlives_its_scheduler", outlives_its_scheduler},
    {"stops_a_timers_token", stops_a_timers_token},
    {"spends_a_periodic_task", spends_a_periodic_task},
    {"holds_tasks_back", holds_tasks_back},
    {"orders_the_children_of_a_heap", orders_the_children_of_a_heap},
    {"thins_out_a_heap", thins_out_a_heap},
    {"blocks_for_no_time", blocks_for_no_time},
    {"polls_for_completions", polls_for_completions},
});

} // namespace
} // namespace ctlpool::coverage

/// Null after the last. They are data, since the model's code runs only in the engine.
extern "C" constexpr auto ctlpool_program_names = [] {
  using ctlpool::coverage::programs;
  std::array<const char*, programs.size() + 1> names{};
  for (std::size_t index = 0; index < programs.size(); ++index)
    names.at(index) = programs.at(index).name;
  return names;
}();

extern "C" void ctlpool_model_main(void* argument) {
  const std::string_view name = static_cast<const ctlpool::scenario::Scenario*>(argument)->name;
  for (const auto& program : ctlpool::coverage::programs) {
    if (name == program.name) ctlpool::coverage::Shim::run_first_thread(program.run);
  }
}
