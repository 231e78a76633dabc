#include "project/libraries.hpp"

#include <algorithm>
#include <set>

#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::project {
namespace {

struct Symbols {
  std::set<std::string> defined;
  std::set<std::string> used;
};

/// Each line reads "OBJECT: NAME KIND VALUE SIZE", in the order of the objects.
std::vector<Symbols> symbols_of(const Words& objects) {
  Words command{"llvm-nm-19", "--extern-only", "--portability", "--print-file-name", "--quiet"};
  command.insert(command.end(), objects.begin(), objects.end());
  const std::string listing = support::run_tool(command, ".", "cannot list the program's symbols:");
  std::vector<Symbols> symbols(objects.size());
  std::string_view rest = listing;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    for (const std::string start = objects[index] + ": "; rest.starts_with(start);) {
      rest.remove_prefix(start.size());
      const std::string_view line = support::take_line(rest);
      const std::string name(line.substr(0, line.find(' ')));
      const char kind = line.at(name.size() + 1);
      if (kind == 'U') symbols[index].used.insert(name);
      else if (kind != 'w' && kind != 'v') symbols[index].defined.insert(name); // not a weak use
    }
  }
  return symbols;
}

} // namespace

Words objects_to_link(const Words& objects, const std::vector<std::size_t>& in_library) {
  if (in_library.empty()) return objects;
  const std::vector<Symbols> symbols = symbols_of(objects);
  Symbols linked{.defined = {}, .used = {"main"}};
  Words taken;
  const auto take = [&](std::size_t index) {
    taken.push_back(objects[index]);
    linked.defined.insert(symbols[index].defined.begin(), symbols[index].defined.end());
    linked.used.insert(symbols[index].used.begin(), symbols[index].used.end());
  };
  const auto is_missing = [&](const std::string& name) {
    return linked.used.contains(name) && !linked.defined.contains(name);
  };
  const auto is_needed = [&](std::size_t index) {
    return std::ranges::any_of(symbols[index].defined, is_missing);
  };
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (std::ranges::count(in_library, index) == 0) take(index);
  }
  for (;;) {
    const auto next = std::ranges::find_if(in_library, is_needed);
    if (next == in_library.end()) return taken;
    take(*next);
  }
}

} // namespace ctlpool::project
