// The ends of objects that have no destructor, for which clang writes no code.

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/expressions.hpp"
#include "pass/lifetimes.hpp"
#include "pass/object_ends.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

/// All that is left of `p->~T()` is an address that nothing uses. This gives the `T`.
const Token* type_destroyed_at(const llvm::Instruction& address) {
  if (!address.getType()->isPointerTy() || !address.getDebugLoc() ||
      llvm::isa<llvm::PHINode>(address) ||
      !(address.use_empty() ||
        (llvm::isa<llvm::GetElementPtrInst>(address) && address.hasOneUse() &&
         address.user_back()->getOperand(0) == &address &&
         llvm::isa<llvm::StoreInst>(address.user_back()))))
    return nullptr;
  const Token* token = token_at(address.getDebugLoc());
  if (!address.use_empty() && (token->text != "-" || token[-1].text != "(")) // (--end)->~T()
    return nullptr;
  for (int depth = 0; !token->is_an_end() && token->text != ";"; ++token) {
    depth += token->nesting();
    if (depth > 0) continue;
    if (token->text == "," ||
        (token->nesting() < 0 && !llvm::is_contained({")", "[", ".", "->"}, token[1].text)))
      break;
    if ((token->text == "." || token->text == "->") && token[1].text == "~") return token + 2;
  }
  return nullptr;
}

/// The objects that a function of the library is given, by a pointer and perhaps an end or a count.
struct ObjectRange {
  const llvm::DIType* type;
  llvm::Value* first;
  llvm::Value* size;
};

std::optional<ObjectRange> range_given_to(llvm::CallBase& call) {
  const llvm::DITypeRefArray signature =
      call.getCalledFunction()->getSubprogram()->getType()->getTypeArray();
  if (call.hasStructRetAttr() || signature.size() != call.arg_size() + 1) return std::nullopt;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    const llvm::DIType* const pointer = unqualified(signature[index + 1]);
    if (pointer == nullptr || pointer->getTag() != llvm::dwarf::DW_TAG_pointer_type ||
        pointer->isArtificial())
      continue;
    const llvm::DIType* const type =
        unqualified(llvm::cast<llvm::DIDerivedType>(pointer)->getBaseType());
    CheckBuilder builder(&call);
    llvm::Value* const first = call.getArgOperand(index);
    if (index + 1 == call.arg_size()) return {{type, first, builder.getInt64(data_size_of(type))}};
    llvm::Value* const limit = call.getArgOperand(index + 1);
    if (limit->getType()->isPointerTy())
      return {{type, first, builder.CreatePtrDiff(builder.getInt8Ty(), limit, first)}};
    if (!limit->getType()->isIntegerTy()) break;
    llvm::Value* const count = builder.CreateBinaryIntrinsic(
        llvm::Intrinsic::smax, builder.CreateSExtOrTrunc(limit, builder.getInt64Ty()),
        builder.getInt64(0));
    return {{type, first, builder.CreateMul(count, builder.getInt64(size_in_bytes(type)))}};
  }
  return std::nullopt;
}

/// Those of std::ranges are objects, whose classes have such names as `__destroy_at_fn`.
llvm::StringRef algorithm_called_by(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !is_compiled_with_the_program(*callee) ||
      !is_library_file(file_of(*callee)))
    return "";
  if (plain_name_of(*callee) != "operator()" || class_of(*callee) == nullptr)
    return plain_name_of(*callee);
  llvm::StringRef name = class_of(*callee)->getName().ltrim('_');
  return name.consume_back("_fn") ? name : "";
}

void end_range(ObjectRange range, llvm::Instruction& place, const llvm::DebugLoc& line,
               EndedTypes& ended) {
  if (data_size_of(range.type) == 0) return;
  ended.add_destroyed_by_the_program(element_of(range.type));
  ended.add_plain(range.type, *place.getModule());
  ended.has_ends = true;
  const Tags none;
  CheckBuilder(&place).check(end_object, {range.first, range.size})->setDebugLoc(line);
  emit_tag_call(place, end_in_place, {range.first, range.size}, &none);
  place.getPrevNode()->setDebugLoc(line);
}

/// The first code of the statement that comes after the one at `start`, in the same block.
llvm::Instruction* code_after_statement(const Token* start, llvm::Function& function) {
  const Token* const end = end_of_brackets(start, true);
  if (!llvm::is_contained({";", "{", "}"}, start[-1].text) || end->text != ";" ||
      end[1].is_an_end() || llvm::is_contained({"}", "case", "default"}, end[1].text) ||
      end[2].text == ":")
    return nullptr;
  const Text next{end + 1, end_of_brackets(end + 1, true)};
  for (llvm::Instruction& code : llvm::instructions(function)) {
    if (code.getDebugLoc() && next.has(token_at(code.getDebugLoc())))
      return llvm::isa<llvm::PHINode, llvm::LandingPadInst>(code) ? nullptr : &code;
  }
  return nullptr;
}

/// Whether another variable of that name is declared in a scope between the two.
bool is_hidden_at(const llvm::Instruction& code, const llvm::DILocalVariable& variable) {
  const llvm::DINodeArray others = code.getFunction()->getSubprogram()->getRetainedNodes();
  for (const llvm::DIScope* scope = code.getDebugLoc()->getScope(); scope != variable.getScope();
       scope = scope->getScope()) {
    if (scope == nullptr || llvm::any_of(others, [&](const llvm::DINode* node) {
          const auto* const other = llvm::dyn_cast<llvm::DILocalVariable>(node);
          return other != nullptr && other->getScope() == scope &&
                 other->getName() == variable.getName();
        }))
      return true;
  }
  return false;
}

/// Nothing at all is left of `variable.~T()`.
void mark_ends_of_variable(llvm::AllocaInst& local, EndedTypes& ended) {
  const llvm::DILocalVariable* const variable = declaration_of(local);
  if (variable == nullptr || variable->getLine() == 0 ||
      llvm::isa_and_nonnull<llvm::DIDerivedType>(unqualified(variable->getType())))
    return;
  const Token* name = token_at(variable->getFilename(), variable->getLine(), 0);
  while (name->line == variable->getLine() && name->text != variable->getName()) ++name;
  if (name->is_an_end()) return;
  if (variable->isParameter()) {
    while (!name[1].is_an_end() && name[-1].text != "{") ++name;
  }
  for (const Token* const last = end_of_brackets(name, false); name != last; ++name) {
    if (name->text != variable->getName() || name[1].text != "." || name[2].text != "~") continue;
    llvm::Instruction* const next = code_after_statement(name, *local.getFunction());
    if (next == nullptr || is_hidden_at(*next, *variable)) continue;
    const llvm::DIType* const type = unqualified(variable->getType());
    end_range(
        {type, &local, CheckBuilder(next).getInt64(data_size_of(type))}, *next,
        llvm::DILocation::get(local.getContext(), name->line, name->column, variable->getScope()),
        ended);
  }
}

/// The container marks the ends of its own elements, and then gives their storage back.
bool is_an_allocators_destroy(const llvm::Function& function) {
  return plain_name_of(function) == "destroy" &&
         llvm::any_of(function.users(), [](const llvm::User* user) {
           const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
           return call != nullptr && file_of(*call->getFunction()).ends_with("/alloc_traits.h");
         });
}

} // namespace

void mark_plain_ends(llvm::Function& function, EndedTypes& ended, NamedTypes& types) {
  if (!is_of_cpp(*function.getSubprogram()->getUnit()) || is_an_allocators_destroy(function))
    return;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function))
    mark_ends_of_variable(*local, ended);
  for (llvm::Instruction* instruction : all_of_kind<llvm::Instruction>(function)) {
    auto* const call = llvm::dyn_cast<llvm::CallBase>(instruction);
    const llvm::StringRef algorithm = call != nullptr ? algorithm_called_by(*call) : "";
    const bool destroys = llvm::is_contained({"destroy", "destroy_at", "destroy_n"}, algorithm);
    if (destroys || algorithm.starts_with("uninitialized_default_construct")) {
      const std::optional<ObjectRange> range = range_given_to(*call);
      if (range && destroys) end_range(*range, *place_after(*call), call->getDebugLoc(), ended);
      else if (range) emit_tag_call(*call, begin_in_place, {range->first, range->size});
    } else if (const Token* const name = type_destroyed_at(*instruction)) {
      const llvm::DIType* const type = types.find(name->text, function);
      end_range({type, instruction, CheckBuilder(instruction).getInt64(data_size_of(type))},
                call != nullptr ? *place_after(*call) : *instruction->getNextNode(),
                instruction->getDebugLoc(), ended);
    }
  }
}

} // namespace ctlpool::pass
