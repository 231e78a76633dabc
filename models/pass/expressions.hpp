#pragma once

#include <optional>

#include <llvm/IR/InstrTypes.h>

#include "pass/source_text.hpp"

// Which text belongs to an instruction.
namespace ctlpool::pass {

/// `last` is not part of it. A macro's text has none, and goes on to its end.
struct Text {
  const Token* first;
  const Token* last;

  bool operator==(const Text&) const = default;
  [[nodiscard]] bool has(const Token* token) const {
    return last != nullptr && std::less_equal()(first, token) && std::less()(token, last);
  }
};

bool is_a_name(const Token& token);
bool starts_a_call(const Token* place);

Text statement_around(const Token* place);
/// The call or the macro at that place, or else its statement.
Text text_around(const Token* place);

/// Visits each token, and those of the macros that the text uses. The second argument says whether
/// the token is a macro's.
void for_each_token(Text text, llvm::function_ref<void(const Token*, bool)> visit);

/// The text of an argument of a call, which may lie in a macro. There is none if the text's
/// arguments are not those of the code.
std::optional<Text> text_of_argument(const llvm::Use& use);

/// What follows the nearest `name =` earlier in the file.
std::optional<Text> last_value_of(const Token* name);

} // namespace ctlpool::pass
