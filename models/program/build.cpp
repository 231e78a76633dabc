#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "builder/compile.hpp"
#include "program/program.hpp"
#include "support/aliasing.hpp"
#include "support/input.hpp"
#include "support/origin.hpp"
#include "support/system.hpp"

namespace ctlpool::program {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr auto cpp_extensions = std::to_array<std::string_view>({".cpp", ".cc", ".cxx", ".c++"});

bool is_c(const fs::path& file) { return file.extension() == ".c"; }

/// Where the headers that stand in for the library's and the executor's are.
Command stand_ins(const Spec& spec, const support::Layout& layout) {
  const fs::path program = layout.source() / "models/program";
  if (spec.shim == ShimChoice::native) return {"-I", program / "include"};
  return {"-I",         program / "pool/include",  "-I", program / "include",
          "-idirafter", layout.source() / "models"};
}

/// What the pass reads from the compiler's output: the front end's notes, the type of each access,
/// and the names of values.
Command clues_for_the_pass(const Spec& spec, const support::Layout& layout) {
  std::string_view aliasing = support::strict_aliasing;
  for (const std::string& flag : spec.flags) {
    if (flag == "-fstrict-aliasing") aliasing = support::strict_aliasing;
    if (flag == "-fno-strict-aliasing") aliasing = support::relaxed_aliasing;
  }
  return {"-fplugin=" + layout.front_end().string(),
          "-fplugin-arg-ctlpool-program",
          "-fstrict-aliasing",
          "-fno-discard-value-names",
          "-Xclang",
          "-default-function-attr",
          "-Xclang",
          fmt::format("{}={}", support::aliasing_attribute, aliasing)};
}

/// The flags of the user come after the defaults, and before what the checker depends on.
builder::Unit unit_for(const std::string& source, const Spec& spec, const fs::path& executor,
                       const support::Layout& layout) {
  const fs::path include = layout.source() / "models/program/include";
  Command flags{"-x", "c", "-I", include};
  if (!is_c(source)) {
    flags = {"-x", "c++", "-std=c++20", "-include", include / "prelude.h"};
    std::ranges::copy(stand_ins(spec, layout), std::back_inserter(flags));
  }
  for (const std::string& flag : spec.flags) {
    const bool is_for_the_other =
        flag.starts_with("-std=") && (flag.find("++") != flag.npos) == is_c(source);
    if (!is_for_the_other) flags.push_back(flag);
  }
  // With faults.flags, what is undefined happens, so that it can be reported.
  flags.insert(flags.end(),
               {"-idirafter", executor, "-pthread", "-O1", "-g", "-fPIC",
                "-fdebug-compilation-dir=.", "-fexceptions",
                "@" + (layout.source() / "models/pass/faults.flags").string(), "-emit-llvm",
                "-Xclang", "-disable-llvm-passes", "-Xclang", "-default-function-attr", "-Xclang",
                fmt::format("{}={}", support::allocation_failures_attribute,
                            name_of(spec.allocation_failures))});
  std::ranges::copy(clues_for_the_pass(spec, layout), std::back_inserter(flags));
  if (!is_c(source) && spec.shim == ShimChoice::model) flags.emplace_back("-frtti"); // for queues
  // These two make signed integers wrap, but clang would test them all the same.
  if (std::ranges::count(spec.flags, "-fwrapv") > 0 ||
      std::ranges::count(spec.flags, "-fno-strict-overflow") > 0)
    flags.emplace_back("-fno-sanitize=signed-integer-overflow,shift-base");
  flags.push_back(
      fmt::format("-fdebug-prefix-map={}={}include", include.string(), support::checker_prefix));
  for (const char* const folder : {"check/", "engine/", "program/pool/"})
    flags.push_back(fmt::format("-fdebug-prefix-map={}={}{}",
                                (layout.source() / "models" / folder).string(),
                                support::checker_prefix, folder));
  return {source.starts_with('-') ? "./" + source : source, flags};
}

void link(const Spec& spec, const Command& objects, const fs::path& output,
          const support::Layout& layout) {
  const std::string& name = spec.sources.at(0);
  const std::string whole = output.string() + ".whole.bc";
  const std::string instrumented = output.string() + ".instrumented.bc";
  Command join{"llvm-link-19", "-o", whole};
  join.insert(join.end(), objects.begin(), objects.end());
  support::run_tool(join, ".", name + " does not link:");
  support::run_tool({"opt-19", "-load-pass-plugin=" + layout.pass().string(),
                     "-passes=ctlpool-program", "-ctlpool-runtime=" + layout.runtime().string(),
                     whole, "-o", instrumented},
                    ".", name + " cannot be checked:");
  support::run_tool({"clang++-19", "-O1", "-fPIC", "-Xclang", "-disable-llvm-passes", "-mllvm",
                     "-enable-tail-merge=false", "-shared", "-Wl,-Bsymbolic", instrumented,
                     "-Qunused-arguments", "-o", output},
                    ".", name + " does not compile:");
}

} // namespace

bool is_source(const fs::path& file) {
  return file.extension() == ".C" || is_c(file) ||
         support::find_keyword(file.extension().native(), cpp_extensions).has_value();
}

fs::path build(const Spec& spec, const support::Layout& layout, const builder::Variant& executor) {
  if (executor.extension)
    throw std::runtime_error(
        executor.name +
        " needs an extension, which is for scenarios: a program makes its own pools");
  const fs::path headers = builder::patched_tree(executor, layout) / "executor/include";
  builder::Recipe recipe{.name = spec.sources.at(0),
                         .folder = spec.folder,
                         .other_inputs = {layout.front_end(), layout.pass(), layout.runtime()},
                         .other_tools = {"llvm-link-19", "opt-19"},
                         .ignored_macro = "NDEBUG",
                         .jobs = spec.compile_jobs};
  std::set<fs::path> seen;
  for (const std::string& source : spec.sources) {
    const fs::path file = fs::path(spec.folder) / source;
    if (!fs::is_regular_file(file))
      throw support::InputError({source}, fs::exists(file) ? "this is not a plain file"
                                                           : "there is no such file");
    if (seen.insert(fs::canonical(file)).second)
      recipe.units.push_back(unit_for(source, spec, headers, layout));
  }
  recipe.link = [&](const Command& objects, const fs::path& output) {
    link(spec, objects, output, layout);
  };
  // Apart from the executor's models, which `make install` copies.
  return builder::compile(recipe, {layout.home, layout.cache / "programs"});
}

} // namespace ctlpool::program
