#include "program/program.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "program/observer.hpp"
#include "run/batch.hpp"
#include "run/execution.hpp"
#include "support/modules.hpp"
#include "support/origin.hpp"
#include "support/stop_requests.hpp"

namespace ctlpool::program {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spec, folder, sources, flags, arguments, spurious_wakeups,
                                   time_outs, processors, allocation_failures, settable_clock,
                                   run_days, shim, file_flags, library_files, test)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestCase, name, is_disabled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestList, cases, has_run_a_runner)

namespace {

bool is_of_a_test_framework(std::string_view file) {
  constexpr std::array folders{"/include/gtest/", "/include/gmock/", "/include/catch2/",
                               "/include/doctest/", "/include/cppunit/"};
  return std::ranges::any_of(folders,
                             [&](const char* folder) { return file.find(folder) != file.npos; });
}

/// The user's files and the libraries that they brought, but not the system's or the checker's.
bool is_users(std::string_view file) {
  if (is_of_a_test_framework(file)) return false;
  const support::Origin origin = support::origin_in_program(file);
  return origin == support::Origin::user || origin == support::Origin::installed_library;
}

/// The engine names no party to what the observer finds, such as an assertion that fails. That is
/// the last step of the trace.
void blame_last_step(std::optional<trace::Violation>& violation) {
  if (!violation || violation->trace.empty() || !violation->participants.empty()) return;
  const trace::TraceStep& last = violation->trace.back();
  if (last.is(trace::Remark::note)) violation->participants = {{last.thread, "fails", last.frames}};
}

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool has_passed(const run::Result& result) {
  return result.verdict == run::Verdict::verified || result.verdict == run::Verdict::bounded;
}

} // namespace

std::string to_json(const Spec& spec) { return dump(spec); }

Spec spec_from_json(const std::string& text) try {
  nlohmann::json json = nlohmann::json::parse(text);
  json.emplace("processors", 2); // a schedule without that key was saved with two
  json.emplace("allocation_failures", support::AllocationFailures::never);
  json.emplace("settable_clock", false);
  json.emplace("run_days", engine::Program::usual_run_days);
  json.emplace("shim", ShimChoice::native);
  json.emplace("test", "");
  json.emplace("file_flags", nlohmann::json::array());
  json.emplace("library_files", nlohmann::json::array());
  Spec spec = json.get<Spec>();
  if (spec.shim > ShimChoice::native) throw std::runtime_error("the program's shim must be 0 or 1");
  if (spec.allocation_failures > support::AllocationFailures::never)
    throw std::runtime_error("the program's allocation_failures must be 0, 1 or 2");
  if (spec.run_days < 1 || spec.run_days > most_run_days)
    throw std::runtime_error("the program's run_days is out of range");
  if (spec.sources.empty()) throw std::runtime_error("the program has no source file");
  return spec;
} catch (const nlohmann::json::exception& error) {
  throw std::runtime_error(std::string("this does not describe a program: ") + error.what());
}

bool is_programs_variant(std::string_view variant) {
  return variant.substr(0, variant.find('+')) == variant_name;
}

Built::Built(Spec spec, const support::Layout& layout, const builder::Variant& executor)
    : spec_(std::move(spec)),
      variant_(std::string(variant_name) + (executor.patches.empty() ? "" : "+" + executor.name)),
      entry_(support::load_module(build(spec_, layout, executor), "ctlpool_program_main")) {}

std::string Built::name() const {
  if (!spec_.test.empty()) return spec_.test;
  std::string name = std::filesystem::path(spec_.sources.at(0)).stem();
  for (const std::string& word : spec_.arguments) name += " " + word;
  return name;
}

run::Job Built::job() const {
  return {.name = name(),
          .file = spec_.sources.at(0),
          .variant = variant_,
          .engine = run::EngineKind::cached,
          .search = [*this](const engine::Settings& settings) { return check(settings); },
          .content = to_json(spec_)};
}

std::vector<TestCase> Built::list_tests(const engine::Settings& limits) const {
  if (!support::exports(entry_, "ctlpool_has_tests")) return {};
  run::Job listing = job();
  listing.search = [this](const engine::Settings& settings) {
    TestList tests;
    run::Result result = search(settings, tests);
    result.notes = {dump(tests)};
    return result;
  };
  run::Result result;
  run::run_batch({&listing, 1},
                 {.search = {.time_limit_seconds = limits.time_limit_seconds,
                             .memory_limit_bytes = limits.memory_limit_bytes,
                             .bound = 0,
                             .has_side_searches = false}},
                 [&](run::Record record) {
                   if (support::StopRequests::count() > 0) throw support::Stopped();
                   result = std::move(record.result);
                 });
  if (result.notes.empty())
    throw std::runtime_error("the listing of the tests was stopped by " + result.limit);
  const TestList tests = nlohmann::json::parse(result.notes.front());
  if (tests.cases.empty() && tests.has_run_a_runner && has_passed(result))
    throw std::runtime_error(spec_.sources.at(0) + " has no tests");
  return tests.cases;
}

Built Built::with_test(const std::string& name) const {
  Built one = *this;
  one.spec_.test = name;
  return one;
}

run::Result Built::check(const engine::Settings& settings) const {
  TestList tests;
  run::Result result = search(settings, tests);
  const bool has_tests = !spec_.test.empty() || !tests.cases.empty();
  if (has_passed(result) && has_tests && !tests.has_run_the_test) {
    result.verdict = run::Verdict::incomplete;
    result.limit = "the end of the program, which never runs the test";
  }
  return result;
}

run::Result Built::search(const engine::Settings& settings, TestList& tests) const {
  trace::Tracer tracer(true, is_users, spec_.folder);
  ProgramObserver observer(spec_, tracer);
  const run::Execution execution{observer.program(entry_), observer, tracer};
  run::Result result = execution.check(run::EngineKind::cached, settings);
  result.scenario = name();
  result.variant = variant_;
  blame_last_step(result.violation);
  tests = observer.tests();
  return result;
}

run::Replay Built::replay(const engine::Schedule& schedule) const {
  trace::Tracer tracer(true, is_users, spec_.folder);
  ProgramObserver observer(spec_, tracer);
  run::Replay replay = run::Execution{observer.program(entry_), observer, tracer}.replay(schedule);
  blame_last_step(replay.violation);
  return replay;
}

} // namespace ctlpool::program
