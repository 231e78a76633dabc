#include "trace/debug_info.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "support/modules.hpp"

namespace ctlpool::trace {
namespace {

struct Position {
  const char* file = nullptr;
  int line = 0;
  int column = 0;
};

template <class Visit> void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child))
    visit(child);
}

/// 0 if the entry lacks it.
int number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return static_cast<int>(number);
}

const char* symbol_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* const mangled =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return mangled != nullptr ? mangled : dwarf_diename(&function);
}

Position position_of(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* const row = dwarf_getsrc_die(&unit, address);
  Position position{dwarf_linesrc(row, nullptr, nullptr)};
  dwarf_lineno(row, &position.line);
  dwarf_linecol(row, &position.column);
  return position;
}

Position position_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return {dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr),
          number_of(inlined, DW_AT_call_line), number_of(inlined, DW_AT_call_column)};
}

/// Outermost first.
void add_inlined_calls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  for_each_child(scope, [&](Dwarf_Die child) {
    if (dwarf_haspc(&child, address) != 1) return;
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) functions.push_back(child);
    add_inlined_calls(child, address, functions);
  });
}

std::string_view section_of(Elf* elf, std::string_view wanted) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* const name = elf_strptr(elf, names, header.sh_name);
    const Elf_Data* const data =
        name != nullptr && name == wanted ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr) return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return {};
}

/// A module without debug information has no places.
class ModuleInfo {
public:
  explicit ModuleInfo(const support::Module& module)
      : dwarf_(dwarf_begin(module.file.get(), DWARF_C_READ), dwarf_end) {
    if (!dwarf_) return;
    // libdw's own search needs .debug_aranges, which clang does not write.
    Dwarf_CU* unit = nullptr;
    Dwarf_Die root;
    while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0)
      add_functions(root);
    add_names(section_of(dwarf_getelf(dwarf_.get()), support::object_names_section));
  }

  [[nodiscard]] std::vector<CodePlace> places_at(Dwarf_Addr address) const {
    const auto found = functions_.upper_bound(address);
    if (found == functions_.end()) return {};
    std::vector<Dwarf_Die> functions{found->second};
    Dwarf_Die unit;
    if (dwarf_haspc(functions.data(), address) != 1 ||
        dwarf_diecu(functions.data(), &unit, nullptr, nullptr) == nullptr)
      return {};
    add_inlined_calls(found->second, address, functions);
    std::ranges::reverse(functions);

    std::vector<CodePlace> places;
    Position position = position_of(unit, address);
    for (Dwarf_Die& function : functions) {
      if (const char* const symbol = symbol_of(function);
          symbol != nullptr && position.file != nullptr) {
        const std::string file = support::file_key(position.file);
        places.push_back({symbol, file, position.line, objects_at(file, position)});
      }
      position = position_of_call(unit, function);
    }
    return places;
  }

private:
  using Line = std::pair<std::string, int>;

  void add_functions(Dwarf_Die scope) {
    for_each_child(scope, [&](Dwarf_Die child) {
      Dwarf_Addr end = 0;
      if (dwarf_tag(&child) == DW_TAG_subprogram && dwarf_highpc(&child, &end) == 0)
        functions_.emplace(end, child);
      if (dwarf_tag(&child) != DW_TAG_inlined_subroutine) add_functions(child);
    });
  }

  void add_names(std::string_view section) {
    while (!section.empty()) {
      std::array<std::string, support::fields_of_an_object_name> fields;
      for (std::string& field : fields) {
        field = section.substr(0, section.find('\0'));
        section.remove_prefix(std::min(field.size() + 1, section.size()));
      }
      const auto& [file, line, column, kind, variable, is_indirect] = fields;
      names_[{file, std::stoi(line)}].push_back({std::stoi(column),
                                                 {static_cast<support::ObjectKind>(std::stoi(kind)),
                                                  variable, std::stoi(is_indirect) != 0}});
    }
  }

  /// Where the optimiser has merged calls there is no column, and the whole line counts.
  [[nodiscard]] std::vector<support::ObjectName> objects_at(const std::string& file,
                                                            const Position& position) const {
    std::vector<support::ObjectName> objects;
    const auto line = names_.find({file, position.line});
    if (line == names_.end()) return objects;
    for (const auto& [column, name] : line->second) {
      if (position.column == 0 || position.column == column) objects.push_back(name);
    }
    return objects;
  }

  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  std::map<Dwarf_Addr, Dwarf_Die> functions_; // by the address at which each ends
  std::map<Line, std::vector<std::pair<int, support::ObjectName>>> names_; // with their columns
};

} // namespace

std::vector<CodePlace> places_at(std::uintptr_t address) {
  static std::map<const support::Module*, ModuleInfo> infos;
  const support::Module* const module = support::module_at(address);
  if (module == nullptr) return {};
  return infos.try_emplace(module, *module).first->second.places_at(address - module->base);
}

} // namespace ctlpool::trace
