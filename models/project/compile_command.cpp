#include "project/compile_command.hpp"

#include <algorithm>
#include <stdexcept>

#include "project/flags.hpp"
#include "project/meaning.hpp"
#include "support/origin.hpp"

namespace ctlpool::project {
namespace {

namespace fs = std::filesystem;

struct Invocation {
  std::string compiler;
  Words arguments;
};

bool is_a_compiler(const std::string& word) {
  return fits(fs::path(word).filename(), {"?(*-)@(cc|c++|gcc|g++|clang|clang++)?(-[0-9]*)"});
}

/// Launchers such as ccache come before the compiler, and may have options of their own.
Invocation invocation_of(const CompileCommand& command) {
  const auto* const text = std::get_if<std::string>(&command.line);
  const Words words = text != nullptr ? split_command(*text) : std::get<Words>(command.line);
  if (words.empty()) throw std::runtime_error("its command is empty");
  const auto first_flag = std::ranges::find_if(
      words.begin() + 1, words.end(), [](const auto& word) { return fits(word, {"[-@]*"}); });
  auto compiler = std::ranges::find_if(words, is_a_compiler);
  const bool has_launcher = fits(fs::path(words[0]).filename(), {"env", "cmake", "nice", "time"});
  if (compiler == words.end() || (compiler > first_flag && !has_launcher))
    compiler = first_flag - 1;
  for (const std::string& word : words) {
    if (fits(word, {"@(&&|;|\\|?(\\|))", "@(CPATH|C_INCLUDE_PATH|CPLUS_INCLUDE_PATH)=*"}))
      throw std::runtime_error("its command needs a shell, for " + word);
  }
  return {fs::path(*compiler).filename(),
          with_response_files({compiler + 1, words.end()}, command.folder)};
}

bool is_an_input(const Flag& flag, const CompileCommand& command) {
  if (flag.name.starts_with('-')) return false;
  return fs::path(flag.name).filename() == command.source.filename() ||
         fits(flag.name, {"*.@(c|C|cc|cpp|cxx|c++|s|S|o|a|so)"});
}

/// The header's text is read in place of what another compiler has made of it.
void undo_precompiling(std::vector<Flag>& flags, const fs::path& folder) {
  for (Flag& flag : flags) {
    if (flag.name != "-include-pch") continue;
    const fs::path header = fs::path(flag.value.value_or("")).replace_extension();
    const bool is_included = std::ranges::any_of(flags, [&](const Flag& other) {
      return other.name == "-include" && other.value &&
             fs::path(*other.value).filename() == header.filename();
    });
    if (is_included) continue;
    if (!fs::is_regular_file(folder / header))
      throw std::runtime_error("its header is only there in precompiled form: " + header.string());
    flag = {"-include", header};
  }
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "-include-pch"; });
}

void move_path_here(Flag& flag, const fs::path& folder) {
  if (!flag.value || fits(*flag.value, {"=*", "$SYSROOT*", "-"})) return;
  const fs::path path = folder / *flag.value;
  if (fits(flag.name, {"-@(I|B|isystem|iquote|idirafter|isysroot|-sysroot)"}))
    flag.value = from_here(path / "");
  // One that is not in the folder is looked for like any header.
  if (fits(flag.name, {"-@(include|imacros)"}) && fs::exists(path)) flag.value = from_here(path);
}

/// What the compiler assumes unless a flag says otherwise. The standard is that of GCC 11 to 14.
std::vector<Flag> defaults_of(const std::string& compiler, const fs::path& source) {
  if (source.extension() == ".c" && fits(compiler, {"*++*"}))
    return {{"-std=gnu++17"}, {"-x", "c++"}};
  return {{"-std=gnu++17"}};
}

} // namespace

bool is_object(const fs::path& file) { return file.extension() == ".o"; }

std::string from_here(const fs::path& file) {
  // A link to a source stays, since its headers are looked for beside the link.
  const fs::path real = fs::weakly_canonical(file.parent_path()) / file.filename();
  const fs::path relative = real.lexically_relative(fs::current_path());
  const bool is_users = support::origin_in_program(real.native()) == support::Origin::user;
  if (!is_users || *relative.begin() == "..") return real;
  return fits(relative, {"[-@=]*"}) ? "." / relative : relative;
}

fs::path object_of(const CompileCommand& command) {
  fs::path object = command.source.filename().replace_extension(".o");
  if (!command.output.empty()) object = command.output;
  // It counts for more than "output", which some versions of CMake start at another folder.
  for (const Flag& flag : flags_in(invocation_of(command).arguments)) {
    if (flag.name == "-o" && flag.value) object = *flag.value;
  }
  return command.folder / object;
}

SourceFile source_file_of(const CompileCommand& command, const Words& unwanted) {
  auto [compiler, arguments] = invocation_of(command);
  for (const std::string& word : unwanted) std::erase(arguments, word);
  std::vector<Flag> flags = meaningful(flags_in(arguments));
  std::erase_if(flags, [&](const Flag& flag) { return is_an_input(flag, command); });
  undo_precompiling(flags, command.folder);
  for (Flag& flag : flags) move_path_here(flag, command.folder);
  const std::vector<Flag> defaults = defaults_of(compiler, command.source);
  flags.insert(flags.begin(), defaults.begin(), defaults.end());
  return {from_here(command.folder / command.source), words_of(flags)};
}

} // namespace ctlpool::project
