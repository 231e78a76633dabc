#include "program/program.hpp"

#include <algorithm>
#include <chrono>

#include <dlfcn.h>
#include <nlohmann/json.hpp>

#include "engine/cached/cached.hpp"
#include "program/observer.hpp"
#include "run/scenario_run.hpp"

namespace ctlpool::program {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spec, folder, sources, flags, arguments, spurious_wakeups,
                                   time_outs)

namespace {

/// The user's files and the libraries that they brought, but not the system's or the checker's.
bool is_users(std::string_view file) {
  return std::ranges::none_of(
      std::array{"/include/c++/", "/include/x86_64-linux-gnu/", "/libstdc++-v3/", "/libgcc/",
                 "sysdeps/", "models/engine/", "models/check/", "models/run/", "models/trace/",
                 "models/program/include/", "models/program/runtime/",
                 "models/program/observer.cpp"},
      [&](std::string_view part) { return file.find(part) != std::string_view::npos; });
}

const void* module_of(std::uintptr_t address) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(address), &found); // NOLINT(performance-no-int-to-ptr)
  return found.dli_fbase;
}

trace::Violation explain(engine::Fault fault, const trace::Tracer& tracer,
                         engine::Schedule schedule, void (*entry)(void*)) {
  // A crash may come from deep inside the C library.
  const void* const program = module_of(reinterpret_cast<std::uintptr_t>(entry));
  for (engine::Party& party : fault.parties)
    std::erase_if(party.stack, [&](std::uintptr_t at) { return module_of(at) != program; });
  trace::Violation violation = run::violation_of(fault, tracer, std::move(schedule));
  if (fault.kind == engine::FaultKind::observed) {
    const trace::TraceStep& last = violation.trace.back();
    violation.participants = {{last.thread, "fails", last.frames}};
  }
  return violation;
}

} // namespace

std::string to_json(const Spec& spec) {
  return nlohmann::json(spec).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Spec spec_from_json(const std::string& text) try {
  Spec spec = nlohmann::json::parse(text).get<Spec>();
  if (spec.sources.empty()) throw std::runtime_error("the program has no source file");
  return spec;
} catch (const nlohmann::json::exception& error) {
  throw std::runtime_error(std::string("this does not describe a program: ") + error.what());
}

Built::Built(Spec spec, const support::Layout& layout)
    : spec_(std::move(spec)), entry_(run::load(build(spec_, layout), "ctlpool_program_main")) {}

std::string Built::name() const {
  std::string name = std::filesystem::path(spec_.sources.at(0)).stem();
  for (const std::string& word : spec_.arguments) name += " " + word;
  return name;
}

run::Result Built::check(const engine::Settings& settings) const {
  const auto start = std::chrono::steady_clock::now();
  trace::Tracer tracer(true, is_users, spec_.folder);
  ProgramObserver observer(spec_, tracer);
  const engine::Exploration found =
      engine::cached::explore(observer.program(entry_), observer, settings);
  run::Result result{.scenario = name(),
                     .variant = std::string(variant_name),
                     .engine = run::EngineKind::cached,
                     .verdict = run::verdict_of(found),
                     .states = found.states,
                     .transitions = found.transitions,
                     .limit = found.limit ? found.limit->phrase : "",
                     .notes = found.notes};
  if (found.fault) result.violation = explain(*found.fault, tracer, found.schedule, entry_);
  if (std::ranges::any_of(spec_.flags, [](auto& flag) {
        return flag.ends_with("NDEBUG") && !flag.starts_with("-U");
      }))
    result.notes.emplace_back("NDEBUG is defined, so no assert was checked");
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

run::Replay Built::replay(const engine::Schedule& schedule) const {
  trace::Tracer tracer(true, is_users, spec_.folder);
  ProgramObserver observer(spec_, tracer);
  const engine::cached::Replay found =
      engine::cached::replay(observer.program(entry_), observer, schedule);
  run::Replay replay{
      .trace = tracer.steps(), .moves_made = found.moves_made, .misfit = found.misfit};
  if (found.fault) replay.violation = explain(*found.fault, tracer, schedule, entry_);
  return replay;
}

} // namespace ctlpool::program
