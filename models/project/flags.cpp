#include "project/flags.hpp"

#include <array>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace ctlpool::project {
namespace {

/// Their value is the rest of the word, or else the next word.
constexpr auto joinable = std::to_array<std::string_view>(
    {"-I", "-D", "-U", "-x", "-o", "-l", "-L", "-B", "-MF", "-MT", "-MQ", "-MJ", "-include",
     "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot"});

bool takes_the_next_word(const std::string& word) {
  return fits(word,
              {"-X@(clang|linker|assembler)", "-include-pch", "-mllvm", "-target", "-z",
               "--@(param|sysroot|config|serialize-diagnostics)", "-dump@(base|base-ext|dir)"});
}

/// Without the wrappers that hand an option past the compiler's driver.
Words unwrapped(const Words& words) {
  Words plain;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word.starts_with("-Wp,")) {
      std::istringstream parts(word.substr(word.find(',') + 1));
      for (std::string part; std::getline(parts, part, ',');)
        plain.push_back(part == "-MD" || part == "-MMD" ? "-MF" : part); // here they take a file
    } else if (word == "-Xclang" && at + 3 < words.size() &&
               fits(words[at + 1], {"-include?(-pch)"})) {
      plain.insert(plain.end(), {words[at + 1], words[at + 3]});
      at += 3;
    } else if (fits(word, {"--@(sysroot|include)=*"})) {
      plain.insert(plain.end(), {word.starts_with("--include") ? "-include" : "--sysroot",
                                 word.substr(word.find('=') + 1)});
    } else if (word != "-Xpreprocessor") {
      plain.push_back(word);
    }
  }
  return plain;
}

} // namespace

std::vector<Flag> flags_in(const Words& words) {
  const Words plain = unwrapped(words);
  std::vector<Flag> flags;
  for (auto word = plain.begin(); word != plain.end(); ++word) {
    Flag& flag = flags.emplace_back(*word);
    bool lacks_its_value = takes_the_next_word(*word);
    for (const std::string_view name : joinable) {
      if (lacks_its_value || !word->starts_with(name)) continue;
      if (*word == name) lacks_its_value = true;
      else flag = {std::string(name), word->substr(name.size())};
    }
    if (!lacks_its_value) continue;
    if (++word == plain.end()) throw std::runtime_error(flag.name + " lacks its value");
    flag.value = *word;
  }
  return flags;
}

Words words_of(const std::vector<Flag>& flags) {
  Words words;
  for (const Flag& flag : flags) {
    words.push_back(flag.name);
    if (flag.value) words.push_back(*flag.value);
  }
  return words;
}

} // namespace ctlpool::project
