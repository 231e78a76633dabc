#include "mutants/mutant.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

namespace ctlpool::mutants {
namespace {

toml::array array_of(Span span) {
  return toml::array{static_cast<std::int64_t>(span.begin), static_cast<std::int64_t>(span.end)};
}

Span span_in(toml::node_view<const toml::node> pair) {
  return {pair[0].value_or(std::size_t{}), pair[1].value_or(std::size_t{})};
}

} // namespace

std::string to_toml(const std::vector<Mutant>& mutants) {
  toml::array list;
  for (const Mutant& mutant : mutants)
    list.push_back(toml::table{{"header", mutant.header},
                               {"line", static_cast<std::int64_t>(mutant.line)},
                               {"name", mutant.name},
                               {"edited", array_of(mutant.edited)},
                               {"replacement", mutant.replacement},
                               {"carrier", array_of(mutant.carrier)},
                               {"form", static_cast<int>(mutant.form)}});
  std::ostringstream text;
  text << toml::toml_formatter(toml::table{{"mutant", std::move(list)}}, toml::format_flags::none);
  return text.str();
}

std::vector<Mutant> read_mutants(const std::filesystem::path& file) {
  const toml::table table = toml::parse_file(file.string());
  std::vector<Mutant> mutants;
  for (const toml::node& node : *table.at("mutant").as_array()) {
    const toml::node_view<const toml::node> entry(node);
    mutants.push_back({.header = entry["header"].value_or(std::string()),
                       .line = entry["line"].value_or(std::size_t{}),
                       .name = entry["name"].value_or(std::string()),
                       .edited = span_in(entry["edited"]),
                       .replacement = entry["replacement"].value_or(std::string()),
                       .carrier = span_in(entry["carrier"]),
                       .form = static_cast<Form>(entry["form"].value_or(0))});
  }
  return mutants;
}

void put_in_order(std::vector<Mutant>& mutants) {
  const auto edit = [](const Mutant& mutant) {
    return std::tie(mutant.header, mutant.edited, mutant.replacement);
  };
  std::ranges::sort(mutants, {}, edit);
  mutants.erase(std::ranges::unique(mutants, {}, edit).begin(), mutants.end());
  std::map<std::string, int> uses;
  for (Mutant& mutant : mutants) {
    if (const int use = ++uses[mutant.name]; use > 1) mutant.name += " #" + std::to_string(use);
  }
}

} // namespace ctlpool::mutants
