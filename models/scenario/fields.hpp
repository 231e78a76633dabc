#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/input.hpp"

// TOML's values and tables, with errors that name the file, the line and the key.
namespace ctlpool::scenario {

/// A value, with the key and the line that a message about it needs.
struct Field {
  std::string_view key;
  const toml::node* node;
  support::Place place;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw support::InputError(place, fmt::format("{} must be {}", support::quote(key), wanted));
  }

  [[nodiscard]] int integer(int least, int most) const {
    const auto* const number = node->as_integer();
    if (number == nullptr || number->get() < least || number->get() > most)
      refuse(fmt::format("a whole number from {} to {}, without quotes", least, most));
    return static_cast<int>(number->get());
  }

  [[nodiscard]] bool boolean() const {
    if (!node->is_boolean()) refuse("true or false, without quotes");
    return node->as_boolean()->get();
  }

  [[nodiscard]] const std::string& text(std::string_view wanted) const {
    if (!node->is_string()) refuse(wanted);
    return node->as_string()->get();
  }

  template <class Enum>
  [[nodiscard]] Enum keyword(std::string_view kind, support::Words names) const {
    const std::string wanted = fmt::format("one of \"{}\"", fmt::join(names, "\", \""));
    return static_cast<Enum>(support::require_keyword(kind, text(wanted), names, place));
  }

  [[nodiscard]] std::vector<Field> elements(std::string_view wanted) const {
    if (!node->is_array()) refuse(wanted);
    std::vector<Field> fields;
    for (const toml::node& element : *node->as_array())
      fields.push_back({key, &element, {place.file, element.source().begin.line}});
    return fields;
  }

  /// In the order of the file.
  [[nodiscard]] std::vector<Field> entries(std::string_view wanted = "a table") const {
    if (!node->is_table()) refuse(wanted);
    std::vector<Field> fields;
    for (const auto& [name, value] : *node->as_table())
      fields.push_back({name.str(), &value, {place.file, name.source().begin.line}});
    std::ranges::sort(fields, [](const Field& left, const Field& right) {
      return left.node->source().begin < right.node->source().begin;
    });
    return fields;
  }
};

/// A table whose keys are keywords.
class Section {
public:
  Section(const Field& table, std::string_view kind, std::initializer_list<std::string_view> keys)
      : place_(table.place) {
    const support::Words known(keys.begin(), keys.size());
    for (const Field& field : table.entries()) {
      const std::string_view key =
          known[support::require_keyword(kind, field.key, known, field.place)];
      if (!fields_.emplace(key, field).second)
        throw support::InputError(field.place, fmt::format("'{}' is given twice", key));
    }
  }

  [[nodiscard]] const Field* find(std::string_view key) const {
    const auto found = fields_.find(key);
    return found == fields_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const Field& require(std::string_view key, const std::string& complaint) const {
    if (const Field* field = find(key)) return *field;
    throw support::InputError(place_, complaint);
  }

private:
  support::Place place_;
  std::map<std::string_view, Field> fields_;
};

} // namespace ctlpool::scenario
