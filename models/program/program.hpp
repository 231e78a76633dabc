#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "builder/variant.hpp"
#include "program/test_list.hpp"
#include "run/job.hpp"
#include "support/allocation_failures.hpp"
#include "support/layout.hpp"

// Checks a user's own C or C++ program, with a main(), on the cached engine.
namespace ctlpool::program {

/// The `variant` of a program's result. That of a changed executor follows it, after a plus sign.
inline constexpr std::string_view variant_name = "program";

inline constexpr int most_run_days = 36'500;

/// What the executor runs on, in a program that includes it.
enum class ShimChoice : std::uint8_t { model, native };
inline constexpr auto shim_names = std::to_array<std::string_view>({"model", "native"});

/// All that is needed to build and run a program again.
struct Spec {
  std::string folder; // where the compiler runs
  std::vector<std::string> sources{};
  std::vector<std::string> flags{};
  std::vector<std::string> arguments{};
  int spurious_wakeups = engine::Program::unlimited;
  bool time_outs = true; // whether timed waits may expire
  int processors = 0;    // that the program is told of; 0 if the user has named no number
  support::AllocationFailures allocation_failures = support::AllocationFailures::handled;
  bool settable_clock = false; // whether the system clock may be set while the program runs
  int run_days = engine::Program::usual_run_days;
  ShimChoice shim = ShimChoice::model;
  std::string test{}; // the one that runs, if the program is written with a test framework
  /// By index in `sources`: the flags of that file alone, which come before `flags`.
  std::vector<std::vector<std::string>> file_flags{};
  /// Indices in `sources` of files that are linked only if needed, as from a static library.
  std::vector<std::size_t> library_files{};
  // These two are not saved.
  int compile_jobs = 1;
  bool keeps_variables = false; // for a debugger
};

std::string to_json(const Spec& spec);
/// Throws std::runtime_error if the text is not one that to_json() writes.
Spec spec_from_json(const std::string& text);

/// Whether a result's `variant` is that of a program.
bool is_programs_variant(std::string_view variant);

/// By the file's extension.
bool is_source(const std::filesystem::path& file);

/// The shared object, compiled unless the cache has it. Throws std::runtime_error with the
/// compiler's message, or with the names of what the checker cannot model.
std::filesystem::path build(const Spec& spec, const support::Layout& layout,
                            const builder::Variant& executor = {});

/// A program that has been built, and loaded for the life of the process.
class Built {
public:
  Built(Spec spec, const support::Layout& layout, const builder::Variant& executor = {});

  [[nodiscard]] const Spec& spec() const { return spec_; }
  /// The test's name, or else the first file's stem and the arguments.
  [[nodiscard]] std::string name() const;
  /// It keeps its own copy of this.
  [[nodiscard]] run::Job job() const;

  /// Runs the program with no test chosen, in another process, unless it includes no framework.
  /// Throws std::runtime_error if it sets out to run its tests and has none.
  [[nodiscard]] std::vector<TestCase> list_tests(const engine::Settings& limits) const;
  [[nodiscard]] Built with_test(const std::string& name) const;

  // Both run in this process.
  [[nodiscard]] run::Result check(const engine::Settings& settings) const;
  [[nodiscard]] run::Replay replay(const engine::Schedule& schedule) const;

private:
  Spec spec_;
  std::string variant_;
  void (*entry_)(void*);

  [[nodiscard]] run::Result search(const engine::Settings& settings, TestList& tests) const;
};

} // namespace ctlpool::program
