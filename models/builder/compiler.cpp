#include "builder/compiler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <fstream>
#include <set>
#include <sstream>

#include "builder/directives.hpp"
#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

const std::string compiler = "clang++-19";

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

std::string value_of(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

/// Debian's copy stands in if PATH has none, so that what is built can be used without a compiler.
std::string find_on_path(const std::string& tool) {
  std::istringstream folders(value_of("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / tool;
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return "/usr/bin/" + tool;
}

/// The lines of /proc/cpuinfo that say what kind the first processor is, and what it can do.
std::string kind_of_processor() {
  std::ifstream lines("/proc/cpuinfo");
  std::string kind;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags")) kind += line;
  }
  return kind;
}

std::string complaint_about(const Recipe& recipe) { return recipe.name + " does not compile:"; }

std::string settings_under(const Command& flags, const Recipe& recipe, const std::string& log) {
  // The user's own -x, if any, overrides the first. Clang prints its settings before any error.
  Command command{"sh", "-c", R"("$@" >/dev/null 2>"$0"; true)", log, compiler, "-x", "c++"};
  append(command, flags);
  append(command, {"-v", "-E", "-MF", "/dev/null", "/dev/null"});
  support::run_tool(command, recipe.folder, complaint_about(recipe));
  return support::read_file(log, SIZE_MAX);
}

/// Has the compiler read copies of the files that define the recipe's ignored macro.
class Copies {
public:
  Copies(const Recipe& recipe, std::string prefix) : recipe_(recipe), prefix_(std::move(prefix)) {}

  /// Whether one of these files needs a copy and had none.
  bool add(const std::vector<std::string>& files) {
    const std::size_t before = flags_.size();
    for (const std::string& file : files) {
      if (recipe_.ignored_macro.empty() || !seen_.insert(file).second ||
          !fs::is_regular_file(recipe_.folder / file))
        continue;
      const std::string text = support::read_file(recipe_.folder / file, SIZE_MAX);
      const std::string changed = without_definitions(text, recipe_.ignored_macro);
      if (changed == text) continue;
      const std::string copy = fmt::format("{}.{}", prefix_, seen_.size());
      support::write_atomically(copy, changed);
      append(flags_, {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)});
    }
    return flags_.size() > before;
  }

  [[nodiscard]] const Command& flags() const { return flags_; }

private:
  const Recipe& recipe_;
  std::string prefix_;
  std::set<std::string> seen_;
  Command flags_;
};

} // namespace

std::string digest_of_tools(const Recipe& recipe) {
  support::Digest digest;
  for (const char* const variable :
       {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "COMPILER_PATH",
        "CLANG_NO_DEFAULT_CONFIG", "LIBRARY_PATH", "LD_RUN_PATH", "SOURCE_DATE_EPOCH"})
    digest.add(value_of(variable));
  Command tools{compiler, "ld"};
  append(tools, recipe.other_tools);
  // Most of the compiler is in these two. What PATH finds may be a wrapper, such as ccache.
  Command files{"/usr/lib/llvm-19/lib/libLLVM.so.19.1",
                "/usr/lib/llvm-19/lib/libclang-cpp.so.19.1"};
  for (const std::string& tool : tools) append(files, {"/usr/bin/" + tool, find_on_path(tool)});
  for (const std::string& file : files) {
    // The stamp alone counts, since /bin and /usr/bin are one folder.
    digest.add(stamp_of(recipe.folder / file));
  }
  return digest.hex();
}

std::string digest_of_unit(const Unit& unit) {
  support::Digest digest;
  digest.add(unit.source);
  for (const std::string& flag : unit.flags) {
    digest.add(flag);
    if (flag.ends_with("=native")) digest.add(kind_of_processor());
  }
  return digest.hex();
}

Compilation compile_unit(const Recipe& recipe, const Unit& unit, const support::Layout& layout,
                         const std::string& object) {
  Command flags{"-O1", "-g", "-fPIC", "-Qunused-arguments"};
  // -fplugin loads the pass early enough for clang to know its options.
  const std::string pass = layout.pass();
  if (recipe.with_pass)
    append(flags,
           {"-fplugin=" + layout.front_end().string(), "-fplugin=" + pass, "-fpass-plugin=" + pass,
            "-mllvm", "-ctlpool-runtime=" + layout.runtime().string()});
  append(flags, unit.flags);
  // Last of all flags, whichever way the others are passed.
  if (!recipe.ignored_macro.empty()) append(flags, {"-Xclang", "-U" + recipe.ignored_macro});

  const std::string rule = object + ".d";
  Compilation compilation{recipe.folder, unit.flags, {}, {}};
  Copies copies(recipe, object);
  std::exception_ptr failure;
  // Only a compilation shows which files are read. Even one that fails writes its rule.
  do {
    Command command{compiler};
    append(command, flags);
    append(command, copies.flags());
    append(command, {"-MD", "-MT", "x", "-MF", rule, "-c", unit.source, "-o", object});
    try {
      support::run_tool(command, recipe.folder, complaint_about(recipe));
      failure = nullptr;
    } catch (const std::runtime_error&) {
      if (!fs::exists(rule)) throw;
      failure = std::current_exception();
    }
    compilation.files_read = prerequisites_in(support::read_file(rule, SIZE_MAX));
  } while (copies.add(compilation.files_read));
  if (failure) std::rethrow_exception(failure);
  compilation.settings = settings_under(flags, recipe, object + ".settings");
  return compilation;
}

void link(const Recipe& recipe, const Command& objects, const fs::path& output) {
  if (recipe.link) return recipe.link(objects, output);
  Command command{compiler, "-shared", "-Wl,-Bsymbolic", "-Qunused-arguments", "-o", output};
  append(command, objects);
  append(command, recipe.link_flags);
  support::run_tool(command, recipe.folder, complaint_about(recipe));
}

} // namespace ctlpool::builder
