#include "races/catalogue.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <tuple>

#include "support/input.hpp"

namespace ctlpool::races {
namespace {

namespace fs = std::filesystem;
using support::InputError;

constexpr std::size_t max_bytes = std::size_t{1} << 16U;
constexpr auto keys = std::to_array<std::string_view>(
    {"part", "guard", "change", "property", "in_jdk", "explanation", "source"});

/// A race.toml.
class Description {
public:
  explicit Description(const fs::path& file) : file_(file) {
    try {
      table_ = toml::parse(support::read_file(file, max_bytes));
    } catch (const toml::parse_error& error) {
      throw InputError({file_, error.source().begin.line}, std::string(error.description()));
    }
    for (const auto& [key, value] : table_) {
      if (std::ranges::count(keys, key.str()) == 0)
        throw InputError(place_of(key), support::describe_unknown("key", key, keys));
    }
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    std::string value = table_[key].value_or(std::string());
    if (value.empty()) throw InputError(place_of(key), "'" + key + "' needs a text in quotes");
    return value;
  }

  [[nodiscard]] std::size_t keyword(const std::string& key, support::Words choices) const {
    return support::require_keyword(key, text(key), choices, place_of(key));
  }

  [[nodiscard]] bool flag(const std::string& key) const {
    if (table_.contains(key) && !table_[key].is_boolean())
      throw InputError(place_of(key), "'" + key + "' must be true or false, without quotes");
    return table_[key].value_or(false);
  }

private:
  std::string file_;
  toml::table table_;

  [[nodiscard]] support::Place place_of(std::string_view key) const {
    const toml::node* const node = table_.get(key);
    return {file_, node != nullptr ? node->source().begin.line : 0};
  }
};

std::optional<scenario::Property> property_in(const Description& description) {
  std::vector<std::string_view> choices(scenario::property_names.begin(),
                                        scenario::property_names.end());
  choices.emplace_back("none");
  const std::size_t index = description.keyword("property", choices);
  if (index == scenario::property_names.size()) return std::nullopt;
  return static_cast<scenario::Property>(index);
}

Race read_race(const fs::path& folder, const support::Layout& layout) {
  const Description description(folder / "race.toml");
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  const bool is_program = has("program.cpp");
  if (is_program == (has("change.patch") || has("corrected.hpp")))
    throw InputError({folder.native()},
                     "a race needs change.patch or corrected.hpp, or else program.cpp alone");
  Race race{.name = folder.filename(),
            .folder = folder,
            .part = description.keyword("part", part_names),
            .guard = description.text("guard"),
            .change = description.text("change"),
            .property = property_in(description),
            .explanation = description.text("explanation"),
            .source = description.text("source"),
            .in_jdk = description.flag("in_jdk"),
            .is_program = is_program};
  if (!is_program) race.changed = builder::find_variant(race.name, layout);
  race.corrected.extension = race.changed.extension;
  if (has("corrected.hpp"))
    race.corrected = {.name = "corrected", .extension = folder / "corrected.hpp"};
  return race;
}

} // namespace

std::vector<Race> read_catalogue(const support::Layout& layout) {
  std::vector<Race> races;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fs::canonical(layout.source() / "models/races"))) {
    if (entry.is_directory()) races.push_back(read_race(entry.path(), layout));
  }
  std::ranges::sort(races, {}, [](const Race& race) { return std::tie(race.part, race.name); });
  return races;
}

} // namespace ctlpool::races
