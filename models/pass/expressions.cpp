#include "pass/expressions.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): through the macros
void visit_tokens(Text text, int depth, llvm::function_ref<void(const Token*, bool)> visit) {
  constexpr int deepest_macro = 4;
  for (const Token* token = text.first; token != text.last && !token->is_an_end(); ++token) {
    if (const auto definitions = definitions_of(token->text);
        definitions.size() == 1 && depth < deepest_macro)
      visit_tokens({definitions.front(), nullptr}, depth + 1, visit);
    visit(token, depth > 0);
  }
}

llvm::StringRef written_name_of(const llvm::Function& callee) {
  if (callee.isIntrinsic()) return callee.getName().split('.').second.split('.').first;
  llvm::StringRef name = plain_name_of(callee).empty() ? callee.getName() : plain_name_of(callee);
  name.consume_front("model_");
  return name;
}

/// All the code of a macro has one place, so its calls of a function are told apart by their order.
const Token* name_within_macro(const llvm::CallBase& call, const Token* macro) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr) return nullptr;
  llvm::SmallVector<const Token*> open;
  llvm::SmallVector<const Token*> names; // by their closing brackets
  for_each_token(starts_a_call(macro) ? Text{macro, text_around(macro).last + 1}
                                      : Text{macro, macro + 1},
                 [&](const Token* token, bool /*is_a_macros*/) {
                   if (token->text == written_name_of(*callee) && starts_a_call(token))
                     open.push_back(token);
                   else if (!open.empty() && token == text_around(open.back()).last)
                     names.push_back(open.pop_back_val());
                 });
  if (names.empty()) return nullptr;
  auto calls = all_of_kind<llvm::CallBase>(const_cast<llvm::Function&>(*call.getFunction()));
  llvm::erase_if(calls, [&](const llvm::CallBase* other) {
    return other->getCalledFunction() != callee || other->getDebugLoc() != call.getDebugLoc();
  });
  return calls.size() == names.size() ? names[llvm::find(calls, &call) - calls.begin()] : nullptr;
}

llvm::SmallVector<Text> arguments_after(const Token* name) {
  llvm::SmallVector<Text> arguments{{name + 2, nullptr}};
  const Token* token = name + 2;
  for (int depth = 0; !token->is_an_end() && (depth += token->nesting()) >= 0; ++token) {
    if (depth != 0 || token->text != ",") continue;
    arguments.back().last = token;
    arguments.push_back({token + 1, nullptr});
  }
  arguments.back().last = token;
  return arguments;
}

} // namespace

bool is_a_name(const Token& token) {
  return !token.is_an_end() && (llvm::isAlpha(token.text.front()) || token.text.front() == '_');
}

bool starts_a_call(const Token* place) { return is_a_name(*place) && place[1].text == "("; }

Text text_around(const Token* place) {
  return starts_a_call(place) ? Text{place, end_of_brackets(place + 2, false)}
                              : statement_around(place);
}

Text statement_around(const Token* place) {
  Text text{place, place};
  while (!place->is_an_end() && !text.first[-1].is_an_end() && text.first[-1].text != ";")
    --text.first;
  while (!text.last->is_an_end() && text.last->text != ";") ++text.last;
  return text;
}

void for_each_token(Text text, llvm::function_ref<void(const Token*, bool)> visit) {
  visit_tokens(text, 0, visit);
}

std::optional<Text> text_of_argument(const llvm::Use& use) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  if (call == nullptr) return std::nullopt;
  const Token* name = token_at(call->getDebugLoc());
  if (!definitions_of(name->text).empty()) name = name_within_macro(*call, name);
  if (name == nullptr || !starts_a_call(name)) return std::nullopt;
  const llvm::SmallVector<Text> arguments = arguments_after(name);
  unsigned before = call->hasStructRetAttr() ? 1 : 0;
  if (before < call->arg_size() && call->getParamDereferenceableOrNullBytes(before) != 0) ++before;
  const unsigned after = llvm::isa<llvm::MemIntrinsic>(call) ? 1 : 0; // whether it is volatile
  if (before + arguments.size() + after != call->arg_size() ||
      use.getOperandNo() - before >= arguments.size())
    return std::nullopt;
  return arguments[use.getOperandNo() - before];
}

std::optional<Text> last_value_of(const Token* name) {
  for (const Token* earlier = name - 1; !earlier->is_an_end(); --earlier) {
    if (earlier->text != name->text || earlier[-1].text == "." || earlier[-1].text == "->")
      continue;
    const Token* sign = earlier + 1;
    if (earlier[-1].text == "&" && sign->text == ")" && sign[1].text == "[") { // (&name)[8]
      sign = end_of_brackets(sign + 2, false);
      if (!sign->is_an_end()) ++sign;
    }
    if (sign->text == "=" && sign[1].text != "=")
      return Text{sign + 1, end_of_brackets(sign + 1, true)};
  }
  return std::nullopt;
}

} // namespace ctlpool::pass
