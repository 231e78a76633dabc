#include "project/words.hpp"

#include <fnmatch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <stdexcept>

namespace ctlpool::project {
namespace {

/// There a shell keeps it, and LLVM would drop it.
bool has_backslash_in_single_quotes(const std::string& command) {
  char quote = '\0';
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    if (letter == '\\' && quote == '\'') return true;
    if (letter == '\\') ++at;
    else if (letter == quote) quote = '\0';
    else if (quote == '\0' && (letter == '\'' || letter == '"')) quote = letter;
  }
  return false;
}

} // namespace

Words split_command(const std::string& command) {
  if (has_backslash_in_single_quotes(command))
    throw std::runtime_error("a backslash between single quotes can be read in two ways; give the "
                             "command as \"arguments\"");
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(command, saver, words);
  return {words.begin(), words.end()};
}

Words with_response_files(const Words& words, const std::filesystem::path& folder) {
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) expanded.push_back(word.c_str());
  const std::string start = std::filesystem::absolute(folder / ".");
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.setCurrentDir(start).expandResponseFiles(expanded))
    throw std::runtime_error(llvm::toString(std::move(error)));
  for (const std::string word : expanded) {
    if (word.starts_with('@')) throw std::runtime_error(word + ": there is no such response file");
  }
  return {expanded.begin(), expanded.end()};
}

bool fits(const std::string& word, std::initializer_list<const char*> patterns) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return fnmatch(pattern, word.c_str(), FNM_EXTMATCH) == 0;
  });
}

} // namespace ctlpool::project
