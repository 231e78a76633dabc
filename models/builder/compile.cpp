#include "builder/compile.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <set>

#include "support/digest.hpp"
#include "support/system.hpp"

// The cache holds KEY.inputs, the files that the compiler last read for a recipe, and HASH.so,
// named after the key and the contents of those files.
namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;
using Inputs = std::set<std::string>;
using Command = std::vector<std::string>;

const std::string compiler = "clang++-19";

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

/// Tells one release of the compiler from the next, without the cost of running it.
std::string compiler_stamp() {
  std::error_code ignored;
  return std::to_string(
      fs::last_write_time("/usr/bin/" + compiler, ignored).time_since_epoch().count());
}

std::string key_of(const Recipe& recipe, const support::Layout& layout) {
  support::Digest digest;
  digest.add(compiler_stamp());
  for (const Unit& unit : recipe.units) {
    digest.add(unit.source);
    for (const std::string& flag : unit.flags) digest.add(flag);
  }
  digest.add("link");
  for (const std::string& flag : recipe.link_flags) digest.add(flag);
  if (recipe.with_pass) digest.add_file(layout.pass());
  for (const std::string& input : recipe.other_inputs) digest.add_file(recipe.folder / input);
  return digest.hex();
}

std::string module_name(const Recipe& recipe, const std::string& key, const Inputs& inputs) {
  support::Digest digest;
  digest.add(key);
  for (const std::string& input : inputs) digest.add(input).add_file(recipe.folder / input);
  return digest.hex() + ".so";
}

std::optional<fs::path> find_in(const fs::path& cache, const Recipe& recipe,
                                const std::string& key) {
  std::ifstream list(cache / (key + ".inputs"));
  Inputs inputs;
  for (std::string line; std::getline(list, line);) inputs.insert(line);
  if (inputs.empty()) return std::nullopt;
  fs::path module = cache / module_name(recipe, key, inputs);
  return fs::exists(module) ? std::optional(module) : std::nullopt;
}

/// The words of a rule in make's syntax, after its target.
std::vector<std::string> prerequisites_in(const fs::path& rule) {
  std::ifstream in(rule);
  std::vector<std::string> words(1);
  for (char c = 0; in.get(c);) {
    const int next = in.peek();
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      words.back() += static_cast<char>(in.get());
    } else if (c != ' ' && c != '\n' && (c != '\\' || next != '\n')) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  words.erase(words.begin());
  std::erase(words, "");
  return words;
}

/// The system's headers are left out of the key: there are hundreds, and they change with it.
bool belongs_to_the_system(const fs::path& header) {
  const std::string real = fs::weakly_canonical(header);
  return header.is_absolute() &&
         (real.starts_with("/usr/include/") || real.starts_with("/usr/lib/llvm"));
}

Inputs build(const Recipe& recipe, const support::Layout& layout, const fs::path& output) {
  const std::string complaint = recipe.name + " does not compile:";
  const std::string rule = output.string() + ".d";
  Inputs inputs;
  Command objects;
  for (std::size_t i = 0; i < recipe.units.size(); ++i) {
    const std::string object = fmt::format("{}.{}.o", output.string(), i);
    Command command{compiler, "-O1", "-g", "-fPIC", "-Qunused-arguments"};
    // -fplugin loads the pass early enough for clang to know its options.
    const std::string pass = layout.pass();
    if (recipe.with_pass) append(command, {"-fplugin=" + pass, "-fpass-plugin=" + pass});
    append(command, recipe.units[i].flags);
    append(command, {"-MD", "-MT", "x", "-MF", rule, "-c", recipe.units[i].source, "-o", object});
    support::run_tool(command, recipe.folder, complaint);
    for (const std::string& file : prerequisites_in(rule)) {
      if (!belongs_to_the_system(file)) inputs.insert(file);
    }
    objects.push_back(object);
  }
  if (recipe.link) {
    recipe.link(objects, output);
    return inputs;
  }
  Command link{compiler, "-shared", "-Wl,-Bsymbolic", "-Qunused-arguments", "-o", output};
  append(link, objects);
  append(link, recipe.link_flags);
  support::run_tool(link, recipe.folder, complaint);
  return inputs;
}

bool was_edited_since(fs::file_time_type start, const fs::path& file) {
  const fs::file_time_type edited = fs::last_write_time(file);
  return edited > start && edited <= fs::file_time_type::clock::now();
}

fs::path build_into_cache(const Recipe& recipe, const support::Layout& layout,
                          const std::string& key) {
  const support::ScratchFolder scratch(layout.cache);
  const fs::path output = scratch.path() / "module";
  const fs::file_time_type start = fs::last_write_time(scratch.path());
  const Inputs inputs = build(recipe, layout, output);
  fs::path module = layout.cache / module_name(recipe, key, inputs);
  for (const std::string& input : inputs) {
    // The old text's model would be filed under the new text's name.
    if (was_edited_since(start, recipe.folder / input))
      throw std::runtime_error(input + " changed while it was being compiled; try again");
  }
  fs::rename(output, module);
  support::write_atomically(layout.cache / (key + ".inputs"),
                            fmt::format("{}\n", fmt::join(inputs, "\n")));
  return module;
}

} // namespace

fs::path compile(const Recipe& recipe, const support::Layout& layout) {
  const std::string key = key_of(recipe, layout);
  for (const fs::path& cache : {layout.cache, layout.prebuilt()}) {
    if (const auto module = find_in(cache, recipe, key)) return *module;
  }
  layout.create_cache();
  const fs::path lock_file = layout.cache / (key + ".lock");
  const support::Descriptor lock(open(lock_file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666),
                                 "create " + lock_file.string());
  flock(lock.get(), LOCK_EX); // only saves work: each builder publishes by renaming
  if (const auto module = find_in(layout.cache, recipe, key)) return *module;
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "compiling {}\n", recipe.name);
  return build_into_cache(recipe, layout, key);
}

} // namespace ctlpool::builder
