#pragma once

#include <printf.h>

#include <optional>
#include <vector>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

#include "pass/program.hpp"
#include "pass/variadic_calls.hpp"

namespace ctlpool::pass {

struct PrintfFormat {
  std::vector<int> types; // that it asks for, as in <printf.h>
  llvm::ArrayRef<llvm::Use> arguments;
  llvm::StringRef text;

  /// Whether each argument is passed as its conversion takes it.
  [[nodiscard]] bool fits_arguments() const {
    return llvm::all_of(llvm::zip(types, arguments), [](const auto& pair) {
      const auto& [wanted, argument] = pair;
      return support::kind_printed_as(wanted) == variadic_kind_of(argument);
    });
  }
};

/// For a call of the runtime's printf or a relative, if the format is a constant.
inline std::optional<PrintfFormat> printf_format_of(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  llvm::StringRef text;
  if (callee == nullptr || !callee->isVarArg() || !callee->getName().ends_with("printf") ||
      !is_library_file(file_of(*callee)) ||
      !llvm::getConstantStringInfo(call.getArgOperand(callee->arg_size() - 1), text))
    return std::nullopt;
  std::vector<int> types(parse_printf_format(text.str().c_str(), 0, nullptr));
  parse_printf_format(text.str().c_str(), types.size(), types.data());
  return PrintfFormat{types, {call.arg_begin() + callee->arg_size(), call.arg_end()}, text};
}

} // namespace ctlpool::pass
