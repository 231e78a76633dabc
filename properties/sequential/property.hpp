#pragma once

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <functional>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

namespace ctlpool::sequential {

/// The properties that main() runs, by name.
inline std::map<std::string, std::function<void()>>& properties() {
  static std::map<std::string, std::function<void()>> all;
  return all;
}

inline bool add_property(const std::string& name, void (*body)()) {
  return properties().emplace(name, body).second;
}

/// A number below `count`, of any size however small the test case is. It shrinks towards 0.
inline int pick(int count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, count));
}

/// rc::state::check, for a command class whose constructor picks a command for the model's state.
template <class Command>
void check_commands(const typename Command::Model& model, typename Command::Sut& subject) {
  rc::state::check(model, subject, rc::state::gen::execOneOfWithArgs<Command>());
}

} // namespace ctlpool::sequential
