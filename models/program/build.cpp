#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "builder/compile.hpp"
#include "program/program.hpp"
#include "project/libraries.hpp"
#include "project/meaning.hpp"
#include "support/aliasing.hpp"
#include "support/input.hpp"
#include "support/origin.hpp"
#include "support/system.hpp"

namespace ctlpool::program {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr auto cpp_extensions = std::to_array<std::string_view>({".cpp", ".cc", ".cxx", ".c++"});

/// One file of the program, with all of the user's flags that matter for it.
struct File {
  std::string source;
  std::vector<project::Flag> flags;
  bool is_in_a_library;

  [[nodiscard]] bool is_c() const {
    bool result = fs::path(source).extension() == ".c";
    for (const project::Flag& flag : flags) {
      if (flag.name == "-x") result = flag.value == "c";
    }
    return result;
  }

  [[nodiscard]] bool relaxes_aliasing() const {
    bool result = false;
    for (const project::Flag& flag : flags) {
      if (flag.name == "-fstrict-aliasing") result = false;
      if (flag.name == "-fno-strict-aliasing") result = true;
    }
    return result;
  }
};

/// A file that is named twice with the same flags counts once.
std::vector<File> files_of(const Spec& spec) {
  const Command shared_flags = project::with_response_files(spec.flags, spec.folder);
  std::vector<File> files;
  std::set<std::pair<fs::path, Command>> seen;
  for (std::size_t index = 0; index < spec.sources.size(); ++index) {
    const std::string& source = spec.sources[index];
    const fs::path file = fs::path(spec.folder) / source;
    if (!fs::is_regular_file(file))
      throw support::InputError({source}, fs::exists(file) ? "this is not a plain file"
                                                           : "there is no such file");
    Command flags = index < spec.file_flags.size() ? spec.file_flags[index] : Command();
    flags.insert(flags.end(), shared_flags.begin(), shared_flags.end());
    if (seen.emplace(fs::canonical(file), flags).second)
      files.push_back({source, project::meaningful(project::flags_in(flags)),
                       std::ranges::count(spec.library_files, index) > 0});
  }
  return files;
}

Command users_flags(const File& file) {
  Command words;
  for (const project::Flag& flag : file.flags) {
    const bool is_for_the_other =
        flag.name.starts_with("-std=") && (flag.name.find("++") != flag.name.npos) == file.is_c();
    if (is_for_the_other) continue;
    // The driver would take a precompiled header that lies beside the file.
    const Command more = flag.name == "-include"
                             ? Command{"-Xclang", flag.name, "-Xclang", flag.value.value_or("")}
                             : project::words_of({flag});
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

/// Where the headers that stand in for the library's and the executor's are.
Command stand_ins(const Spec& spec, const support::Layout& layout) {
  const fs::path program = layout.source() / "models/program";
  if (spec.shim == ShimChoice::native) return {"-I", program / "include"};
  return {"-I",         program / "pool/include",  "-I", program / "include",
          "-idirafter", layout.source() / "models"};
}

/// What the pass reads from the compiler's output: the front end's notes, the type of each access,
/// and the names of values.
Command clues_for_the_pass(std::string_view aliasing, const support::Layout& layout) {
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
builder::Unit unit_for(const File& file, const Spec& spec, std::string_view aliasing,
                       const fs::path& tree, const support::Layout& layout) {
  const std::string& source = file.source;
  const fs::path include = layout.source() / "models/program/include";
  Command flags{"-x", "c", "-I", include};
  if (!file.is_c()) {
    flags = {"-x", "c++", "-std=c++20", "-include", include / "prelude.h"};
    std::ranges::copy(stand_ins(spec, layout), std::back_inserter(flags));
  }
  // The user's flags may name another copy of the executor, which must not hide a changed one.
  const bool is_changed = tree != layout.source();
  flags.insert(flags.end(), {is_changed ? "-I" : "-idirafter", tree / "executor/include"});
  const Command own = users_flags(file);
  flags.insert(flags.end(), own.begin(), own.end());
  // With faults.flags, what is undefined happens, so that it can be reported.
  flags.insert(flags.end(),
               {"-pthread", "-O1", "-g", "-fPIC", "-fdebug-compilation-dir=.", "-fexceptions",
                "@" + (layout.source() / "models/pass/faults.flags").string(), "-emit-llvm",
                "-Xclang", "-disable-llvm-passes", "-Xclang", "-default-function-attr", "-Xclang",
                fmt::format("{}={}", support::allocation_failures_attribute,
                            name_of(spec.allocation_failures))});
  std::ranges::copy(clues_for_the_pass(aliasing, layout), std::back_inserter(flags));
  if (!file.is_c() && spec.shim == ShimChoice::model) flags.emplace_back("-frtti"); // for queues
  // These two make signed integers wrap, but clang would test them all the same.
  if (std::ranges::count(own, "-fwrapv") > 0 || std::ranges::count(own, "-fno-strict-overflow") > 0)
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
                     fmt::format("-ctlpool-keep-variables={}", spec.keeps_variables), whole, "-o",
                     instrumented},
                    ".", name + " cannot be checked:");
  support::run_tool({"clang++-19", "-O1", "-fPIC", "-Xclang", "-disable-llvm-passes", "-mllvm",
                     "-enable-tail-merge=false", "-shared", "-Wl,-Bsymbolic", instrumented,
                     "-Qunused-arguments", "-o", output},
                    ".", name + " does not compile:");
}

} // namespace

bool is_source(const fs::path& file) {
  return file.extension() == ".C" || file.extension() == ".c" ||
         support::find_keyword(file.extension().native(), cpp_extensions).has_value();
}

fs::path build(const Spec& spec, const support::Layout& layout, const builder::Variant& executor) {
  if (executor.extension)
    throw std::runtime_error(
        executor.name +
        " needs an extension, which is for scenarios: a program makes its own pools");
  const fs::path tree = builder::patched_tree(executor, layout);
  builder::Recipe recipe{.name = spec.sources.at(0),
                         .folder = spec.folder,
                         .other_inputs = {layout.front_end(), layout.pass(), layout.runtime()},
                         .other_tools = {"llvm-link-19", "llvm-nm-19", "opt-19"},
                         .ignored_macro = "NDEBUG",
                         .jobs = spec.compile_jobs};
  const std::vector<File> files = files_of(spec);
  // The pass has one rule for the whole program.
  const std::string_view aliasing = std::ranges::any_of(files, &File::relaxes_aliasing)
                                        ? support::relaxed_aliasing
                                        : support::strict_aliasing;
  std::vector<std::size_t> in_library;
  for (const File& file : files) {
    if (file.is_in_a_library) in_library.push_back(recipe.units.size());
    recipe.units.push_back(unit_for(file, spec, aliasing, tree, layout));
  }
  // Only for the cache's key.
  recipe.link_flags = {fmt::format("{} {}", spec.keeps_variables, fmt::join(in_library, " "))};
  recipe.link = [&](const Command& objects, const fs::path& output) {
    link(spec, project::objects_to_link(objects, in_library), output, layout);
  };
  // Apart from the executor's models, which `make install` copies.
  return builder::compile(recipe, {layout.home, layout.cache / "programs"});
}

} // namespace ctlpool::program
