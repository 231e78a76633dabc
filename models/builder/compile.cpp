#include "builder/compile.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <optional>

#include "builder/compiler.hpp"
#include "builder/inputs.hpp"
#include "support/cache_pruning.hpp"
#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

// A key is the digest of a recipe and its tools. The cache holds:
//
//   KEY.inputs    what the last build with that key depended on
//   NAME.so       a build, named after its key, its inputs and the state that they were in
//   NAME.so.sum   the digest of that file
namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;
using Time = std::chrono::system_clock::time_point;

std::string key_of(const Recipe& recipe, const support::Layout& layout) {
  support::Digest digest;
  digest.add(digest_of_tools(recipe)).add(recipe.ignored_macro);
  for (const Unit& unit : recipe.units) {
    digest.add(unit.source).add(std::to_string(unit.flags.size()));
    for (const std::string& flag : unit.flags) digest.add(flag);
  }
  digest.add("link");
  for (const std::string& flag : recipe.link_flags) digest.add(flag);
  if (recipe.with_pass)
    digest.add_file(layout.front_end()).add_file(layout.pass()).add_file(layout.runtime());
  for (const std::string& input : recipe.other_inputs) digest.add_file(recipe.folder / input);
  return digest.hex();
}

std::string module_name(const std::string& key, const std::string& state) {
  return support::Digest().add(key).add(state).hex() + ".so";
}

std::string sum_of(const fs::path& file, const std::string& name) {
  return support::Digest().add(name).add_file(file).hex();
}

std::string text_or_nothing(const fs::path& file) try {
  return support::read_file(file, SIZE_MAX);
} catch (const support::InputError&) {
  return "";
}

std::optional<fs::path> find_in(const fs::path& cache, const Recipe& recipe,
                                const std::string& key) {
  const Inputs inputs = inputs_from_text(text_or_nothing(cache / (key + ".inputs")));
  if (inputs.empty()) return std::nullopt;
  const std::string name = module_name(key, digest_of(inputs, recipe.folder));
  if (text_or_nothing(cache / (name + ".sum")) != sum_of(cache / name, name)) return std::nullopt;
  for (const std::string& file : {key + ".inputs", name + ".sum"})
    support::keep_fresh(cache / file);
  return cache / name;
}

/// Unlike the time of modification, this one is also set by `mv` and `cp -p`.
Time time_of_change(const struct stat& status) {
  return Time(std::chrono::seconds(status.st_ctim.tv_sec) +
              std::chrono::nanoseconds(status.st_ctim.tv_nsec));
}

/// Otherwise the old text's model would be filed under the new text's name.
void require_unchanged(const Inputs& inputs, const fs::path& folder, Time start) {
  for (const Input& input : inputs) {
    struct stat status{};
    const bool exists = stat((folder / input.path).c_str(), &status) == 0;
    const Time changed = time_of_change(status);
    if (exists ? S_ISREG(status.st_mode) && changed > start && changed <= Time::clock::now()
               : input.aspect != Input::Aspect::presence)
      throw std::runtime_error(input.path + " changed while it was being compiled; try again");
  }
}

fs::path build_into_cache(const Recipe& recipe, const support::Layout& layout,
                          const std::string& key) {
  const support::ScratchFolder scratch(layout.cache);
  const fs::path output = scratch.path() / "module";
  struct stat at_the_start{};
  if (stat(scratch.path().c_str(), &at_the_start) != 0) support::throw_errno("read the cache");

  Inputs inputs;
  bool is_reusable = true;
  std::vector<std::string> objects;
  support::Digest code;
  for (const Unit& unit : recipe.units) {
    objects.push_back(fmt::format("{}.{}.o", output.string(), objects.size()));
    auto more = inputs_of(compile_unit(recipe, unit, layout, objects.back()));
    if (more) inputs.merge(*more);
    else is_reusable = false;
    code.add_file(objects.back());
  }
  link(recipe, objects, output);

  const std::string name =
      module_name(key, is_reusable ? digest_of(inputs, recipe.folder) : code.hex());
  require_unchanged(inputs, recipe.folder, time_of_change(at_the_start));
  support::write_atomically(layout.cache / (name + ".sum"), sum_of(output, name));
  fs::rename(output, layout.cache / name);
  if (is_reusable) support::write_atomically(layout.cache / (key + ".inputs"), to_text(inputs));
  return layout.cache / name;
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
  support::prune_cache(layout.cache);
  return build_into_cache(recipe, layout, key);
}

} // namespace ctlpool::builder
