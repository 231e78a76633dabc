#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "trace/wording.hpp"

namespace ctlpool::trace {
namespace {

using engine::Operation;
using support::ObjectKind;
using support::ObjectName;
using Object = std::pair<std::uintptr_t, ObjectKind>;

constexpr auto kind_names = std::to_array<std::string_view>({"atomic", "lock", "condition"});

std::optional<Object> object_of(const Moment& moment) {
  if (!moment.step.is_operation()) return std::nullopt;
  switch (std::get<Operation>(moment.step.kind)) {
  case Operation::load:
  case Operation::store:
  case Operation::update:
  case Operation::failed_update:
  case Operation::await: return Object{moment.object, ObjectKind::atomic};
  case Operation::lock:
  case Operation::try_lock:
  case Operation::unlock: return Object{moment.object, ObjectKind::lock};
  case Operation::wait:
  case Operation::wake:
  case Operation::notify: return Object{moment.object, ObjectKind::condition};
  default: return std::nullopt;
  }
}

std::string without_underscore(std::string name) {
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// Each variable once.
std::vector<ObjectName> of_kind(std::span<const ObjectName> given, ObjectKind kind) {
  std::vector<ObjectName> names;
  for (const ObjectName& name : given) {
    const bool fits =
        name.kind == kind || (name.kind == ObjectKind::compound && kind != ObjectKind::plain);
    if (fits && std::ranges::count(names, name.variable, &ObjectName::variable) == 0)
      names.push_back(name);
  }
  return names;
}

/// How well a call shows which variable an object is, from best to worst.
enum class Evidence : std::uint8_t {
  variable,   // it is given one object of the kind, as itself
  reference,  // the same, but through a pointer or a reference
  among_many, // as in `scoped_lock(a, b)`, which first uses them in that order
};

std::map<Object, std::string> variables_of(std::span<const Moment> moments) {
  std::map<Object, std::string> variables;
  std::map<std::string, std::vector<Object>> used; // by each thread, in its present call
  std::map<std::string, const Moment*> previous;   // of each thread
  for (const Evidence wanted : {Evidence::variable, Evidence::reference, Evidence::among_many}) {
    for (const Moment& moment : moments) {
      const std::optional<Object> object = object_of(moment);
      if (!object || moment.is_on_interrupt_flag()) continue;
      std::vector<ObjectName> names = of_kind(moment.given, object->second);
      if (moment.is_on_ctl) names = {{ObjectKind::atomic, "ctl_"}};
      if (names.size() == 1 && names[0].is_indirect == (wanted == Evidence::reference))
        variables.try_emplace(*object, names[0].variable);
      if (wanted != Evidence::among_many) continue;

      std::vector<Object>& in_call = used[moment.step.thread];
      const Moment* const before = std::exchange(previous[moment.step.thread], &moment);
      if (before != nullptr && before->step.frames != moment.step.frames) in_call.clear();
      if (std::ranges::count(in_call, *object) > 0 || names.empty()) continue;
      variables.try_emplace(*object, names[in_call.size() % names.size()].variable);
      in_call.push_back(*object);
    }
  }
  return variables;
}

} // namespace

void name_objects(std::span<Moment> moments) {
  std::map<Object, std::string> variables = variables_of(moments);
  std::map<Object, std::string> names;
  std::map<std::string, int> uses;
  for (const bool in_source : {true, false}) { // so that the numbers that show start at 1
    for (Moment& moment : moments) {
      const std::optional<Object> object = object_of(moment);
      if (!object || moment.has_line() != in_source) continue;
      moment.variable = variables[*object];
      std::string& name = names[*object];
      if (name.empty()) {
        const bool is_known = !moment.variable.empty();
        name = is_known ? without_underscore(moment.variable)
                        : kind_names.at(static_cast<std::size_t>(object->second));
        if (const int count = ++uses[name]; count > 1 || !is_known)
          name += fmt::format("#{}", count);
      }
      moment.step.object = name;
    }
  }
}

std::string words_for_access(engine::Doing doing, std::span<const ObjectName> given) {
  std::string words = words_for(doing);
  const std::vector<ObjectName> names = of_kind(given, ObjectKind::plain);
  const bool uses_the_value = doing == engine::Doing::reads || doing == engine::Doing::writes;
  if (!uses_the_value || names.size() != 1) return words;
  words.erase(words.rfind("it"));
  return words + (names[0].is_indirect ? "*" : "") + names[0].variable;
}

std::string only_name(std::span<const ObjectName> given, ObjectKind kind) {
  const std::vector<ObjectName> names = of_kind(given, kind);
  std::string name = names.size() == 1 ? without_underscore(names[0].variable) : "";
  if (name == kind_names.at(static_cast<std::size_t>(kind))) name.clear();
  return name;
}

} // namespace ctlpool::trace
