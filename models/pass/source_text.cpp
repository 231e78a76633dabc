#include "pass/source_text.hpp"

#include <filesystem>
#include <map>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>

namespace ctlpool::pass {
namespace {

llvm::cl::opt<std::string> source_folder("ctlpool-folder",
                                         llvm::cl::desc("Where the program was compiled"));

bool is_in_a_word(char letter) {
  return llvm::isAlnum(letter) || letter == '_' || letter == '$' || !llvm::isASCII(letter);
}

std::size_t length_through(llvm::StringRef text, llvm::StringRef end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == llvm::StringRef::npos ? text.size() : found + end.size();
}

/// Up to the first `end` or end of a line that no backslash escapes.
std::size_t length_of_escaped(llvm::StringRef text, char end) {
  std::size_t length = 1;
  while (length < text.size() && text[length] != end && text[length] != '\n') {
    if (text[length] == '\\') length += text.substr(length + 1).starts_with("\r\n") ? 2 : 1;
    ++length;
  }
  return std::min(length + 1, text.size());
}

std::size_t length_of_a_word(llvm::StringRef text) {
  const bool is_a_number = llvm::isDigit(text.front());
  const llvm::StringRef word = text.take_while(
      [&](char letter) { return is_in_a_word(letter) || (is_a_number && letter == '\''); });
  if (!llvm::is_contained({"R", "LR", "uR", "UR", "u8R"}, word) ||
      !text.substr(word.size()).starts_with("\""))
    return word.size();
  const llvm::StringRef delimiter = text.slice(word.size() + 1, text.find('('));
  return length_through(text, (")" + delimiter + "\"").str(), word.size());
}

/// Of what the text starts with, and whether that is a token.
std::pair<std::size_t, bool> measure_next(llvm::StringRef text) {
  if (llvm::isSpace(text.front())) return {1, false};
  if (text.starts_with("/*")) return {length_through(text, "*/", 2), false};
  if (text.starts_with("//") || text.front() == '#') return {length_of_escaped(text, '\n'), false};
  if (text.front() == '"' || text.front() == '\'') return {length_of_escaped(text, text[0]), true};
  if (is_in_a_word(text.front())) return {length_of_a_word(text), true};
  return {text.starts_with("::") || text.starts_with("->") ? 2 : 1, true};
}

std::vector<Token> split_into_tokens(llvm::StringRef text) {
  std::vector<Token> tokens{{"", 0, 0}};
  for (unsigned line = 1, column = 1; !text.empty();) {
    const auto [length, is_a_token] = measure_next(text);
    const llvm::StringRef next = text.take_front(length);
    if (is_a_token) tokens.push_back({next, line, column});
    const std::size_t last_break = next.rfind('\n');
    line += next.count('\n');
    column = last_break == llvm::StringRef::npos ? column + length : length - last_break;
    text = text.drop_front(length);
  }
  tokens.push_back({"", UINT_MAX, UINT_MAX});
  return tokens;
}

llvm::ArrayRef<Token> tokens_of(llvm::StringRef file) {
  struct Source {
    std::unique_ptr<llvm::MemoryBuffer> text;
    std::vector<Token> tokens;
  };
  static llvm::StringMap<Source> sources;
  const auto [entry, is_new] = sources.try_emplace(file);
  Source& source = entry->second;
  if (is_new) {
    const auto path = std::filesystem::path(source_folder.getValue()) / file.str();
    if (auto text = llvm::MemoryBuffer::getFile(path.string())) source.text = std::move(*text);
    source.tokens = split_into_tokens(source.text ? source.text->getBuffer() : "");
  }
  return source.tokens;
}

/// A text is split when it is first asked for.
llvm::StringMap<std::map<llvm::StringRef, std::vector<Token>>> macros;

} // namespace

void take_macros(llvm::Module& module) {
  for (llvm::DICompileUnit* unit : module.debug_compile_units()) {
    llvm::SmallVector<const llvm::DIMacroNode*> nodes;
    for (llvm::append_range(nodes, unit->getMacros()); !nodes.empty();) {
      const llvm::DIMacroNode* const node = nodes.pop_back_val();
      if (const auto* const file = llvm::dyn_cast<llvm::DIMacroFile>(node))
        llvm::append_range(nodes, file->getElements());
      else if (const auto* const macro = llvm::cast<llvm::DIMacro>(node);
               !macro->getValue().empty())
        macros[macro->getName().split('(').first].try_emplace(macro->getValue());
    }
    unit->replaceMacros(nullptr);
  }
}

llvm::SmallVector<const Token*, 1> definitions_of(llvm::StringRef word) {
  llvm::SmallVector<const Token*, 1> definitions;
  if (const auto macro = macros.find(word); macro != macros.end()) {
    for (auto& [text, tokens] : macro->second) {
      if (tokens.empty()) tokens = split_into_tokens(text);
      definitions.push_back(&tokens[1]);
    }
  }
  return definitions;
}

int Token::nesting() const {
  if (text.size() != 1) return 0;
  return llvm::StringRef("([{").contains(text) ? 1 : llvm::StringRef(")]}").contains(text) ? -1 : 0;
}

const Token* token_at(llvm::StringRef file, unsigned line, unsigned column) {
  return llvm::partition_point(tokens_of(file), [&](const Token& token) {
    return std::pair(token.line, token.column) < std::pair(line, column);
  });
}

const Token* token_at(const llvm::DILocation* place) {
  return place != nullptr ? token_at(place->getFilename(), place->getLine(), place->getColumn())
                          : token_at("", 0, 0);
}

bool statement_has_a_word(const llvm::DILocation* place,
                          llvm::function_ref<bool(const Token&)> is_wanted) {
  const Token* first = token_at(place);
  if (first->is_an_end()) return false;
  const Token* last = first;
  for (int depth = 0; !last->is_an_end() && (depth > 0 || (last->text != ";" && last->text != "{"));
       ++last)
    depth += last->nesting();
  while (!first[-1].is_an_end() && !llvm::is_contained({";", "{", "}"}, first[-1].text)) --first;
  llvm::StringSet<> seen;
  llvm::SmallVector<const Token*> words(llvm::make_pointer_range(llvm::ArrayRef(first, last)));
  while (!words.empty()) {
    const Token& word = *words.pop_back_val();
    if (is_wanted(word)) return true;
    if (!seen.insert(word.text).second) continue;
    for (const Token* token : definitions_of(word.text)) {
      for (; !token->is_an_end(); ++token) words.push_back(token);
    }
  }
  return false;
}

const Token* end_of_brackets(const Token* start, bool at_semicolon) {
  for (int depth = 0; !start->is_an_end(); ++start) {
    depth += start->nesting();
    if (depth < 0 || (depth == 0 && at_semicolon && start->text == ";")) break;
  }
  return start;
}

} // namespace ctlpool::pass
