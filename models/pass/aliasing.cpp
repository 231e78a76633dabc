#include "pass/aliasing.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/atomic_types.hpp"
#include "pass/declarations.hpp"
#include "pass/placement_new.hpp"
#include "pass/pointer_types.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/source_text.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::any_pointer_type;
using engine::cached::character_type;
using engine::cached::scalar_types;

bool has_strict_aliasing(const llvm::Module& module) {
  const llvm::Function* const main = module.getFunction(users_main);
  return main != nullptr && main->getFnAttribute(support::aliasing_attribute).getValueAsString() ==
                                llvm::StringRef(support::strict_aliasing);
}

bool is_written_in_c(const llvm::Function& function) {
  return function.getSubprogram() != nullptr && !is_of_cpp(*function.getSubprogram()->getUnit());
}

bool has_a_type(const Tags& types) {
  return llvm::any_of(types, [](Tag type) { return type > character_type; });
}

Tags declared_types_of(const llvm::GlobalVariable& variable) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  if (source == nullptr || is_library_file(source->getFilename()) ||
      !has_strict_aliasing(*variable.getParent()))
    return {};
  Tags types = types_within(*variable.getParent(), source->getType());
  return has_a_type(types) ? types : Tags();
}

/// One that is only used by its name, and as its own type, needs no marker.
bool is_only_used_as(const llvm::AllocaInst& scalar, Tag type) {
  return llvm::all_of(scalar.users(), [&](const llvm::User* user) {
    if (llvm::getLoadStorePointerOperand(user) != &scalar)
      return llvm::isa<llvm::LifetimeIntrinsic>(user) || is_a_seal(user);
    return engine::cached::may_be_used_as(type,
                                          description_of(*llvm::cast<llvm::Instruction>(user)));
  });
}

void fix_types_of(llvm::AllocaInst& local) {
  const llvm::DILocalVariable* const source = declaration_of(local);
  if (source == nullptr) return;
  const Tags types = types_within(*local.getModule(), source->getType());
  const bool is_a_scalar = local.isStaticAlloca() && local.getAllocatedType()->isSingleValueType();
  if (!has_a_type(types) || (is_a_scalar && is_only_used_as(local, types[0]))) return;
  auto starts = markers_of(local, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&local);
  const std::optional<llvm::TypeSize> size = local.getAllocationSize(local.getDataLayout());
  for (llvm::Instruction* start : starts)
    mark_bytes(*start->getNextNode(), fix_types, &local,
               size ? size->getFixedValue() : unknown_size, &types);
}

/// The library's own objects are not worth it.
void fix_types_of(const NewExpression& made) {
  const llvm::DIType* const element = element_of(made.type);
  if (element == nullptr ||
      (llvm::isa<llvm::DICompositeType>(element) && !is_the_programs_own(element->getFilename()) &&
       !is_the_programs_own(*made.start->getFunction())))
    return;
  if (const Tags types = types_within(*made.start->getModule(), made.type); has_a_type(types))
    mark_bytes(*made.start, fix_types, made.object, unknown_size, &types);
}

/// As opposed to an initialiser or an assignment, for which clang writes the same.
bool may_be_a_call(const llvm::MemTransferInst& copy) {
  return token_at(copy.getDebugLoc())->is_an_end() ||
         statement_has_a_word(copy.getDebugLoc(), [](const Token& word) {
           return llvm::any_of(std::array{"memcpy", "memmove", "mempcpy", "bcopy", "bit_cast"},
                               [&](const char* name) { return word.text.ends_with(name); });
         });
}

/// Those of the variable at either end, if the copy is all of that structure.
Tags types_of_a_variable_in(const llvm::MemTransferInst& copy) {
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
  for (const llvm::Value* end : {copy.getRawDest(), copy.getRawSource()}) {
    const llvm::DIType* const type = unqualified(type_of_variable(end));
    if (llvm::isa_and_nonnull<llvm::DICompositeType>(type) && type == element_of(type) &&
        length != nullptr && length->equalsInt(size_in_bytes(type)))
      return types_within(*copy.getModule(), type);
  }
  return {};
}

/// C passes one with no copy: as its address, or as one argument for each word. Each comes with
/// the first of those.
llvm::SmallVector<std::pair<const llvm::Use*, const llvm::DIType*>>
structures_passed_by(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || callee->getSubprogram() == nullptr) return {};
  llvm::SmallVector<std::pair<const llvm::Use*, const llvm::DIType*>> structures;
  unsigned index = call.hasStructRetAttr() ? 1 : 0;
  const llvm::DITypeRefArray types = callee->getSubprogram()->getType()->getTypeArray();
  for (unsigned parameter = 1; parameter < types.size() && index < callee->arg_size();
       ++parameter) {
    const llvm::DIType* const type = unqualified(types[parameter]);
    if (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_structure_type)
      structures.emplace_back(&call.getArgOperandUse(index), type);
    const std::size_t size = size_in_bytes(type);
    const bool is_whole =
        call.isByValArgument(index) ||
        call.getDataLayout().getTypeAllocSize(call.getArgOperand(index)->getType()) >= size;
    if (size == 0) return {};
    index += is_whole ? 1 : 2;
  }
  if (index != callee->arg_size()) return {};
  return structures;
}

void carry_types(llvm::MemTransferInst& copy) {
  if (!llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(llvm::getUnderlyingObject(copy.getDest())))
    emit_tag_call(*copy.getNextNode(), copy_types,
                  {copy.getRawDest(), copy.getLength(), copy.getRawSource()});
}

/// In C++ it may create other objects instead.
void carry_types_in_realloc(llvm::Module& module) {
  llvm::Function* const realloc = module.getFunction("model.realloc");
  if (realloc == nullptr || !llvm::all_of(realloc->users(), [](const llvm::User* user) {
        const auto* const call = llvm::dyn_cast<llvm::Instruction>(user);
        return call != nullptr && is_written_in_c(*call->getFunction());
      }))
    return;
  for (llvm::MemTransferInst* copy : all_of_kind<llvm::MemTransferInst>(*realloc))
    carry_types(*copy);
}

class AccessTyper {
public:
  AccessTyper(llvm::Function& function, bool is_strict, UnionMembers& union_members)
      : function_(function), module_(*function.getParent()), union_members_(union_members),
        is_strict_(is_strict), is_own_(is_the_programs_own(function)),
        read_flags_(is_own_ && !has_a_file_in_c(module_) ? engine::cached::read_settles_the_type
                                                         : 0) {}

  void mark(llvm::Instruction& access) {
    if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&access)) {
      if (is_strict_) mark_copy(*copy);
    } else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&access)) {
      if (is_strict_ && is_own_ && is_written_in_c(function_)) check_arguments(*call);
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) && !access.isAtomic()) {
      const Tag type = type_in_tag(module_, access.getMetadata(llvm::LLVMContext::MD_tbaa));
      if (is_worth_a_type(access, type))
        add_to_description(access, with_target(access, type) |
                                       (llvm::isa<llvm::LoadInst>(access) ? read_flags_ : 0));
    }
  }

private:
  /// Libraries are full of their own pointers and sizes, whose checks would only cost time.
  [[nodiscard]] bool is_bookkeeping(Tag type) const {
    return !is_own_ && type < scalar_types.size() &&
           llvm::is_contained<std::string_view>({"any pointer", "long", "bool"},
                                                scalar_types.at(type));
  }

  [[nodiscard]] Tag with_target(const llvm::Instruction& access, Tag type) const {
    if (type != any_pointer_type || !is_own_ || !is_strict_) return type;
    const std::string name = name_of_pointer(access);
    return name.empty() ? type : number_of_type(module_, name);
  }

  [[nodiscard]] bool is_worth_a_type(const llvm::Instruction& access, Tag type) const {
    const bool writes = llvm::isa<llvm::StoreInst>(access);
    if (type != 0 && writes && description_of(access) != 0)
      return true; // see destroyed_objects.hpp
    if (type <= character_type || !is_strict_) return false;
    if (!is_bookkeeping(type)) return true;
    const llvm::StringRef base = base_type_of(access);
    return !base.starts_with("_ZTS") && (writes || base != "any pointer");
  }

  static void mark_after(llvm::MemTransferInst& copy, llvm::StringRef marker, llvm::Value* address,
                         const Tags& types) {
    if (!has_a_type(types)) return;
    llvm::Instruction& next = *copy.getNextNode();
    emit_tag_call(next, marker, {address, copy.getLength()}, &types);
    next.getPrevNode()->setDebugLoc(copy.getDebugLoc());
  }

  /// Unlike memcpy, an assignment or a container copies objects of a known type.
  void mark_copy(llvm::MemTransferInst& copy) {
    const llvm::MDNode* const fields = copy.getMetadata(llvm::LLVMContext::MD_tbaa_struct);
    // Clang's list of fields leaves out arrays, and a class with a base has none.
    Tags types = is_own_ && !llvm::isa<llvm::Argument>(copy.getRawSource())
                     ? types_of_a_variable_in(copy)
                     : Tags();
    if (fields != nullptr || (!types.empty() && !may_be_a_call(copy))) {
      types.resize(llvm::cast<llvm::ConstantInt>(copy.getLength())->getZExtValue());
      if (fields != nullptr) fill_in_fields(types, *fields);
      mark_assignment(copy, types);
    } else if (is_own_) {
      mark_copy_of_bytes(copy);
    } else if (llvm::isa<llvm::MemMoveInst>(copy) &&
               llvm::is_contained({"__copy_m", "__copy_move_b", "__relocate_a_1"},
                                  plain_name_of(function_))) {
      const llvm::DITemplateParameterArray parameters =
          function_.getSubprogram()->getTemplateParams();
      if (!parameters.empty())
        mark_after(copy, declare_types, copy.getRawDest(),
                   types_within(module_, parameters[0]->getType()));
    }
  }

  void mark_assignment(llvm::MemTransferInst& copy, const Tags& types) {
    if (llvm::all_of(types, [this](Tag type) { return type == 0 || is_bookkeeping(type); })) return;
    mark_after(copy, declare_types, copy.getRawDest(), types);
    if (is_own_ && !union_members_.may_be_named_by(copy))
      mark_after(copy, check_types, copy.getRawSource(), types);
  }

  void check_arguments(llvm::CallBase& call) {
    for (const auto& [argument, type] : structures_passed_by(call)) {
      auto* const load = llvm::dyn_cast<llvm::LoadInst>(argument->get());
      const bool is_in_memory = call.isByValArgument(argument->getOperandNo());
      const Tags types = types_within(module_, type);
      if ((is_in_memory || load != nullptr) && has_a_type(types) &&
          !union_members_.may_be_named_by(call))
        mark_bytes(is_in_memory ? static_cast<llvm::Instruction&>(call) : *load, check_types,
                   is_in_memory ? argument->get() : load->getPointerOperand(), types.size(),
                   &types);
    }
  }

  /// In C++, memcpy may create other objects in an array or a structure.
  void mark_copy_of_bytes(llvm::MemTransferInst& copy) const {
    if (is_written_in_c(function_)) return carry_types(copy);
    if (may_be_a_call(copy) && type_of_scalar(module_, type_of_variable(copy.getRawDest())) == 0)
      clear_before(copy, copy.getRawDest(), copy.getLength(), engine::cached::is_fixed_byte);
  }

  /// Each field is an offset, a size and a tag.
  void fill_in_fields(llvm::MutableArrayRef<Tag> types, const llvm::MDNode& fields) const {
    const auto number_at = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(fields.getOperand(index))->getZExtValue();
    };
    for (unsigned index = 0; index + 2 < fields.getNumOperands(); index += 3) {
      const Tag type =
          type_in_tag(module_, llvm::cast_or_null<llvm::MDNode>(fields.getOperand(index + 2)));
      if (type > character_type)
        std::ranges::fill(types.drop_front(std::min(number_at(index), types.size()))
                              .take_front(number_at(index + 1)),
                          type);
    }
  }

  llvm::Function& function_;
  llvm::Module& module_;
  UnionMembers& union_members_;
  bool is_strict_;
  bool is_own_;
  std::uint32_t read_flags_;
};

} // namespace

void fix_types_of_new_objects(llvm::Module& module) {
  if (!has_strict_aliasing(module)) return;
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    for (const NewExpression& made : new_expressions_in(function)) fix_types_of(made);
  }
}

void mark_access_types(llvm::Module& module) {
  const bool is_strict = has_strict_aliasing(module);
  UnionMembers union_members(module);
  if (is_strict) carry_types_in_realloc(module);
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    AccessTyper typer(function, is_strict, union_members);
    const bool is_the_checkers = file_of(function).starts_with(support::checker_prefix);
    if (is_strict && !is_the_checkers) mark_types_of_atomics(function, union_members);
    for (llvm::Instruction* access : all_of_kind<llvm::Instruction>(function)) {
      if (!is_the_checkers && !access->hasMetadata(llvm::LLVMContext::MD_nosanitize))
        typer.mark(*access);
      access->setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
      access->setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
    }
    if (!is_strict || !is_the_programs_own(function)) continue;
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) fix_types_of(*local);
  }
}

void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder) {
  const Tags types = declared_types_of(variable);
  if (types.empty()) return;
  llvm::Instruction* const place = builder.CreateUnreachable(); // the block has no end yet
  // The initialiser of a flexible array makes a variable larger than its type.
  const std::uint64_t size =
      std::min<std::uint64_t>(variable.getDataLayout().getTypeAllocSize(variable.getValueType()),
                              size_in_bytes(declaration_of(variable)->getType()));
  if (variable.isConstant() || variable.isThreadLocal())
    mark_bytes(*place, declare_types, address, size, &types);
  if (!variable.isConstant()) mark_bytes(*place, fix_types, address, size, &types);
  place->eraseFromParent();
}

bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read) {
  const std::uint32_t type = description_of(read);
  const Tags types = type != 0 ? declared_types_of(constant) : Tags();
  return types.empty() || engine::cached::may_be_used_as(types[offset % types.size()], type);
}

} // namespace ctlpool::pass
