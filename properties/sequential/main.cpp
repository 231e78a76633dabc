#include <iostream>
#include <vector>

#include "properties/sequential/property.hpp"

// Runs the properties that the arguments name, or all. RC_PARAMS sets the seed and the length.
int main(int argc, char** argv) {
  const auto& properties = ctlpool::sequential::properties();
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) {
    for (const auto& property : properties) names.push_back(property.first);
  }
  bool all_hold = true;
  for (const std::string& name : names) {
    if (!properties.contains(name)) {
      std::cerr << "there is no property named " << name << '\n';
      return 2;
    }
    all_hold = rc::check(name, properties.at(name)) && all_hold;
  }
  return all_hold && !names.empty() ? 0 : 1;
}
