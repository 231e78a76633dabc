#include "builder/lookups.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "builder/directives.hpp"
#include "support/input.hpp"

namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;
using Aspect = Input::Aspect;
using Names = std::set<std::string>;

/// Without "." and doubled slashes. ".." stays, since it may follow a link.
fs::path tidy(const fs::path& path) {
  fs::path tidied;
  for (const fs::path& part : path) {
    if (part != "." && !part.empty()) tidied /= part;
  }
  return tidied;
}

/// The name under which a search of `folder` finds `file`, if there is one.
std::optional<std::string> name_within(const std::string& folder, const std::string& file) {
  if (folder.empty()) return file.starts_with('/') ? std::nullopt : std::optional(file);
  const std::string start = folder.ends_with('/') ? folder : folder + '/';
  return file.starts_with(start) ? std::optional(file.substr(start.size())) : std::nullopt;
}

bool belongs_to_the_system(const fs::path& file) {
  const std::string real = fs::weakly_canonical(file);
  return real.starts_with("/usr/include/") || real.starts_with("/usr/lib/llvm");
}

class Lookups {
public:
  explicit Lookups(const Compilation& compilation) : folder_(compilation.folder) {
    read_settings(compilation.settings);
    for (const std::string& file : compilation.files_read) files_.insert(tidy(file));
    for (const std::string& file : files_) add_places_that_come_before(file);
    for (const std::string& file : files_) add_file(file);
    for (const std::string& flag : compilation.flags) add_flag(flag);
  }

  [[nodiscard]] std::optional<Inputs> inputs() const {
    return are_known_ ? std::optional(inputs_) : std::nullopt;
  }

private:
  fs::path folder_;
  std::vector<std::string> search_path_{""}; // -include looks in the working folder first
  Names files_;
  Names names_; // by which the files may have been included
  Inputs inputs_;
  bool are_known_ = false;

  void read_settings(std::string_view settings) {
    for (bool is_in_the_list = false; !settings.empty();) {
      const std::string_view line = support::take_line(settings);
      if (line.starts_with("Selected GCC installation: ")) {
        // Clang takes the C++ library of the newest one.
        inputs_.insert({Aspect::listing, fs::path(line.substr(line.find(':') + 2)).parent_path()});
      } else if (line.starts_with("ignoring ") && line.ends_with('"')) {
        // Such a folder's place in the order is not shown.
        const std::size_t start = line.find('"') + 1;
        search_path_.insert(search_path_.begin(),
                            tidy(line.substr(start, line.size() - 1 - start)));
      } else if (line.ends_with("search starts here:")) {
        is_in_the_list = true;
      } else if (line == "End of search list.") {
        are_known_ = true;
        return;
      } else if (is_in_the_list && line.starts_with(' ')) {
        search_path_.push_back(tidy(line.substr(1)));
      }
    }
  }

  /// If a folder on the way is missing, it stands for all that could be inside.
  void add_place(const fs::path& folder, const fs::path& name) {
    fs::path place = folder / tidy(name);
    if (files_.contains(place)) return;
    std::error_code absent;
    while (place.has_parent_path() && !fs::exists(folder_ / place.parent_path(), absent))
      place = place.parent_path();
    if (!place.empty()) inputs_.insert({Aspect::presence, place});
  }

  void add_places_that_come_before(const std::string& file) {
    for (std::size_t found = 0; found < search_path_.size(); ++found) {
      const auto name = name_within(search_path_[found], file);
      if (!name) continue;
      names_.insert(*name);
      for (std::size_t earlier = 0; earlier < found; ++earlier)
        add_place(search_path_[earlier], *name);
    }
  }

  void add_file(const fs::path& file) {
    inputs_.insert(
        {belongs_to_the_system(folder_ / file) ? Aspect::stamp : Aspect::contents, file});
    if (!fs::is_regular_file(folder_ / file)) { // a pipe cannot be read again
      are_known_ = false;
      return;
    }
    const Directives directives = directives_in(support::read_file(folder_ / file, SIZE_MAX));
    for (const HeaderName& header : directives.included) {
      if (header.is_quoted) add_place(file.parent_path(), header.name);
    }
    if (directives.includes_by_macro) {
      for (const std::string& name : names_) add_place(file.parent_path(), name);
    }
    add_tests(directives);
  }

  void add_tests(const Directives& directives) {
    if (directives.tests_by_macro) are_known_ = false;
    for (const HeaderName& header : directives.tested) {
      for (const std::string& folder : search_path_) add_place(folder, header.name);
      if (!header.is_quoted) continue;
      // The test may be part of a macro that any file expands.
      for (const fs::path file : files_) add_place(file.parent_path(), header.name);
    }
  }

  /// A flag may name a file that -MD does not report: @FILE, --config=FILE, -fplugin=FILE.
  void add_flag(const std::string& flag) {
    if (flag.find("__has_") != std::string::npos) are_known_ = false;
    const bool is_response = flag.starts_with('@');
    const std::string file = tidy(flag.substr(is_response ? 1 : flag.find('=') + 1));
    std::error_code absent;
    if (!fs::is_regular_file(folder_ / file, absent)) {
      if (is_response) are_known_ = false; // a pipe, or a name in quotes
      return;
    }
    if (!inputs_.insert({Aspect::contents, file}).second) return;
    if (!is_response && !flag.starts_with("--config")) return;
    std::istringstream words(support::read_file(folder_ / file, SIZE_MAX));
    for (std::string word; words >> word;) {
      // In these the file's name is not the word as it stands.
      if (word.starts_with("\"@") || word.starts_with("'@") || (!is_response && word[0] == '@'))
        are_known_ = false;
      add_flag(word);
    }
  }
};

} // namespace

std::optional<Inputs> inputs_of(const Compilation& compilation) {
  return Lookups(compilation).inputs();
}

std::vector<std::string> prerequisites_in(std::string_view rule) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < rule.size(); ++at) {
    const char c = rule[at];
    const char next = at + 1 < rule.size() ? rule[at + 1] : '\0';
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      words.back() += rule[++at];
    } else if (c != ' ' && c != '\n' && (c != '\\' || next != '\n')) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  words.erase(words.begin());
  std::erase(words, "");
  return words;
}

} // namespace ctlpool::builder
