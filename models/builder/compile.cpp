#include "builder/compile.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <optional>

#include "builder/compiler.hpp"
#include "builder/shelf.hpp"
#include "support/cache_pruning.hpp"
#include "support/digest.hpp"
#include "support/parallel.hpp"

namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;

/// One request for a recipe's shared object.
class Build {
public:
  Build(const Recipe& recipe, const support::Layout& layout) : recipe_(recipe), layout_(layout) {
    tools_.add(digest_of_tools(recipe)).add(recipe.ignored_macro);
    if (recipe.with_pass)
      tools_.add_file(layout.front_end()).add_file(layout.pass()).add_file(layout.runtime());
    for (const std::string& input : recipe.other_inputs) tools_.add_file(recipe.folder / input);
  }

  [[nodiscard]] Shelf shelf() const {
    support::Digest command = tools_;
    for (const Unit& unit : recipe_.units) command.add(digest_of_unit(unit));
    command.add("link");
    for (const std::string& flag : recipe_.link_flags) command.add(flag);
    return {command, recipe_.folder, ".so"};
  }

  [[nodiscard]] std::optional<Inputs> make_module(const fs::path& output) const {
    const std::size_t count = recipe_.units.size();
    std::vector<std::string> objects(count);
    std::vector<std::optional<Inputs>> inputs(count);
    support::for_each_index(count, recipe_.jobs, [&](std::size_t index) {
      objects[index] = fmt::format("{}.{}.o", output.string(), index);
      // A lone unit changes whenever its module does, so its object would only take room.
      inputs[index] = count == 1 ? make_object(recipe_.units[index], objects[index])
                                 : fetch_object(recipe_.units[index], objects[index]);
    });
    link(recipe_, objects, output);
    Inputs all;
    for (std::optional<Inputs>& more : inputs) {
      if (!more) return std::nullopt;
      all.merge(*more);
    }
    return all;
  }

private:
  const Recipe& recipe_;
  const support::Layout& layout_;
  support::Digest tools_;

  [[nodiscard]] std::optional<Inputs> make_object(const Unit& unit, const fs::path& object) const {
    return inputs_of(compile_unit(recipe_, unit, layout_, object));
  }

  /// Makes a copy, since another process may prune the cache before a long build links.
  [[nodiscard]] std::optional<Inputs> fetch_object(const Unit& unit, const fs::path& object) const {
    const Shelf objects(support::Digest(tools_).add(digest_of_unit(unit)), recipe_.folder, ".o");
    Product product = objects.find_or_make(
        layout_.cache, [&](const fs::path& output) { return make_object(unit, output); });
    fs::copy_file(product.file, object);
    return std::move(product.inputs);
  }
};

} // namespace

fs::path compile(const Recipe& recipe, const support::Layout& layout) {
  const Build build(recipe, layout);
  const Shelf modules = build.shelf();
  for (const fs::path& cache : {layout.cache, layout.prebuilt()}) {
    if (const auto module = modules.find_in(cache)) return module->file;
  }
  layout.create_cache();
  const auto make = [&](const fs::path& output) {
    if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "compiling {}\n", recipe.name);
    support::prune_cache(layout.cache);
    return build.make_module(output);
  };
  return modules.find_or_make(layout.cache, make).file;
}

} // namespace ctlpool::builder
