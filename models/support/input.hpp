#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

// What every reader of users' files needs: errors that say where, and help with spelling.
namespace ctlpool::support {

/// Where something was written. Line 0 stands for the whole file.
struct Place {
  std::string_view file;
  std::size_t line = 0;
};

/// Reads "file:line: cause".
class InputError : public std::runtime_error {
public:
  InputError(Place place, const std::string& cause);

  std::string file;
  std::size_t line;
  std::string cause;
};

/// The file's bytes. Throws InputError if it cannot be read or holds more than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Removes the first line from `text`, and returns it without its line feed.
std::string_view take_line(std::string_view& text);

/// How deeply the lists and objects of JSON text nest. The JSON library's own callback for this
/// takes time in the square of a list's length.
int depth_of_json(std::string_view text);

/// A user's word for a message: in quotes, cut short, and without control characters.
std::string quote(std::string_view word);

using Words = std::span<const std::string_view>;

/// The index of the keyword that `word` spells, whatever its letter case and the space around it.
std::optional<std::size_t> find_keyword(std::string_view word, Words keywords);

/// "unknown step 'exeute'; did you mean 'execute'?", or the choices if none is near.
std::string describe_unknown(std::string_view kind, std::string_view word, Words choices);

/// As find_keyword, but throws InputError for an unknown word.
std::size_t require_keyword(std::string_view kind, std::string_view word, Words keywords,
                            Place place);

} // namespace ctlpool::support
