#include "pass/aliasing.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/declared_types.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"
#include "pass/type_names.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::character_type;
using engine::cached::is_a_type;
using engine::cached::scalar_types;

bool is_written_in_c(const llvm::Function& function) {
  return function.getSubprogram() != nullptr && !is_of_cpp(*function.getSubprogram()->getUnit());
}

void carry_types(llvm::Instruction& copy, llvm::Value* to, llvm::Value* size, llvm::Value* from) {
  if (!llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(llvm::getUnderlyingObject(to)))
    emit_tag_call(*copy.getNextNode(), copy_types, {to, size, from});
}

void carry_types(llvm::MemTransferInst& copy) {
  carry_types(copy, copy.getRawDest(), copy.getLength(), copy.getRawSource());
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

/// As in `*to++ = *from++`. A write to anything but a variable in between might change the source.
void carry_type_of_a_byte(llvm::StoreInst& store) {
  auto* const load = llvm::dyn_cast<llvm::LoadInst>(store.getValueOperand());
  if (load == nullptr || !load->getType()->isIntegerTy(CHAR_BIT) ||
      load->getParent() != store.getParent() ||
      llvm::isa<llvm::AllocaInst>(load->getPointerOperand()) ||
      std::any_of(load->getIterator(), store.getIterator(), llvm::IsaPred<llvm::CallBase>))
    return;
  carry_types(store, store.getPointerOperand(), llvm::IRBuilder<>(&store).getInt64(1),
              load->getPointerOperand());
}

/// The library's functions and classes have the type of the value as their first parameter.
Tag type_in_a_wrapper_of_atomics(const llvm::Function& function) {
  llvm::DITemplateParameterArray parameters = function.getSubprogram()->getTemplateParams();
  if (parameters.empty() && class_of(function) != nullptr)
    parameters = class_of(function)->getTemplateParams();
  if (parameters.empty() || file_of(function).ends_with("/atomic_wait.h")) return 0;
  return type_of_scalar(*function.getParent(), parameters[0]->getType());
}

class AccessTyper {
public:
  AccessTyper(llvm::Function& function, bool is_strict)
      : function_(function), module_(*function.getParent()), is_strict_(is_strict),
        is_own_(is_the_programs_own(function)),
        read_flags_(is_own_ && !has_a_file_in_c(module_) ? engine::cached::read_settles_the_type
                                                         : 0) {}

  void mark(llvm::Instruction& access) {
    if (llvm::isa<llvm::StoreInst>(access) && note_on(access, NoteKind::free_bit_field))
      return add_to_description(access, engine::cached::writes_a_free_bit_field);
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) && !access.isAtomic())
      return mark_plain(access);
    if (!is_strict_) return;
    if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&access)) {
      mark_copy(*copy);
    } else if (access.isAtomic() && !llvm::isa<llvm::FenceInst>(access)) {
      const Tag type = wraps_atomics(file_of(function_)) ? type_in_a_wrapper_of_atomics(function_)
                                                         : noted_type_of(access);
      if (is_a_type(type)) add_to_description(access, type);
    } else if (const auto source = is_own_ ? note_on(access, NoteKind::copied) : std::nullopt) {
      if (const Tags types = types_within(module_, source->type); has_a_type(types))
        mark_bytes(access, check_types, source->address(), types.size(), &types);
    }
  }

private:
  /// Libraries are full of their own pointers and sizes, whose checks would only cost time.
  [[nodiscard]] bool is_bookkeeping(Tag type) const {
    return !is_own_ && type < scalar_types.size() &&
           llvm::is_contained<std::string_view>({"any pointer", "long", "bool"},
                                                scalar_types.at(type));
  }

  [[nodiscard]] Tag noted_type_of(const llvm::Instruction& access) const {
    const auto note = is_own_ && is_strict_ ? note_on(access, NoteKind::access) : std::nullopt;
    const Tag type = note ? type_of_scalar(module_, note->type) : 0;
    return is_a_type(type) ? type | tag_of_owner(module_, note->owner) : 0;
  }

  void mark_plain(llvm::Instruction& access) const {
    Tag type = noted_type_of(access);
    if (type == 0) type = type_in_tag(module_, access.getMetadata(llvm::LLVMContext::MD_tbaa));
    auto* const store = llvm::dyn_cast<llvm::StoreInst>(&access);
    if (is_worth_a_type(access, type))
      add_to_description(access, type | (store == nullptr ? read_flags_ : 0));
    if (store != nullptr && type == character_type && is_strict_ && is_own_ &&
        is_written_in_c(function_))
      carry_type_of_a_byte(*store);
  }

  [[nodiscard]] bool is_worth_a_type(const llvm::Instruction& access, Tag type) const {
    const bool writes = llvm::isa<llvm::StoreInst>(access);
    if (type != 0 && writes && description_of(access) != 0)
      return true; // see destroyed_objects.hpp
    if (!is_a_type(type) || !is_strict_) return false;
    if (!is_bookkeeping(type)) return true;
    const llvm::StringRef base = base_type_of(access);
    return !base.starts_with("_ZTS") && (writes || base != "any pointer");
  }

  void declare_after(llvm::MemTransferInst& copy, const Tags& types) const {
    if (llvm::all_of(types, [this](Tag type) { return !is_a_type(type) || is_bookkeeping(type); }))
      return;
    llvm::Instruction& next = *copy.getNextNode();
    emit_tag_call(next, declare_types, {copy.getRawDest(), copy.getLength()}, &types);
    next.getPrevNode()->setDebugLoc(copy.getDebugLoc());
  }

  /// Unlike memcpy, an assignment or a container copies objects of a known type.
  void mark_copy(llvm::MemTransferInst& copy) const {
    if (const auto target = is_own_ ? note_on(copy, NoteKind::assigned) : std::nullopt)
      return declare_after(copy, types_within(module_, target->type));
    if (const llvm::MDNode* const fields = copy.getMetadata(llvm::LLVMContext::MD_tbaa_struct))
      return declare_after(
          copy, types_of_fields(*fields,
                                llvm::cast<llvm::ConstantInt>(copy.getLength())->getZExtValue()));
    if (is_own_) return mark_copy_of_bytes(copy);
    if (!llvm::isa<llvm::MemMoveInst>(copy) ||
        !llvm::is_contained({"__copy_m", "__copy_move_b", "__relocate_a_1"},
                            plain_name_of(function_)))
      return;
    const llvm::DITemplateParameterArray parameters =
        function_.getSubprogram()->getTemplateParams();
    const Tags types =
        parameters.empty() ? Tags() : types_within(module_, parameters[0]->getType());
    if (has_a_type(types))
      emit_tag_call(*copy.getNextNode(), declare_types, {copy.getRawDest(), copy.getLength()},
                    &types);
  }

  /// In C++, memcpy may create other objects in an array or a structure.
  void mark_copy_of_bytes(llvm::MemTransferInst& copy) const {
    if (is_written_in_c(function_)) return carry_types(copy);
    if (note_on(copy, NoteKind::bytes) &&
        type_of_scalar(module_, type_of_variable(copy.getRawDest())) == 0)
      clear_before(copy, copy.getRawDest(), copy.getLength(), engine::cached::is_fixed_byte);
  }

  /// Each field is an offset, a size and a tag. Clang's list leaves out arrays.
  [[nodiscard]] Tags types_of_fields(const llvm::MDNode& fields, std::size_t size) const {
    Tags types(size);
    const auto number_at = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(fields.getOperand(index))->getZExtValue();
    };
    for (unsigned index = 0; index + 2 < fields.getNumOperands(); index += 3) {
      const Tag type =
          type_in_tag(module_, llvm::cast_or_null<llvm::MDNode>(fields.getOperand(index + 2)));
      if (is_a_type(type))
        std::ranges::fill(llvm::MutableArrayRef(types)
                              .drop_front(std::min(number_at(index), size))
                              .take_front(number_at(index + 1)),
                          type);
    }
    return types;
  }

  llvm::Function& function_;
  llvm::Module& module_;
  bool is_strict_;
  bool is_own_;
  std::uint32_t read_flags_;
};

} // namespace

void number_owners(llvm::Module& module) {
  if (!has_strict_aliasing(module)) return;
  for (llvm::Function& function : module) {
    if (!is_the_programs_own(function)) continue;
    for (const Note& access : notes_in(function, NoteKind::access))
      tag_of_owner(module, access.owner);
    for (const Note& source : notes_in(function, NoteKind::copied))
      tag_of_owner(module, source.type);
    for (const Note& target : notes_in(function, NoteKind::assigned))
      tag_of_owner(module, target.type);
  }
}

void mark_access_types(llvm::Module& module) {
  const bool is_strict = has_strict_aliasing(module);
  if (is_strict) carry_types_in_realloc(module);
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    AccessTyper typer(function, is_strict);
    const bool is_the_checkers = file_of(function).starts_with(support::checker_prefix);
    for (llvm::Instruction* access : all_of_kind<llvm::Instruction>(function)) {
      if (!is_the_checkers && !access->hasMetadata(llvm::LLVMContext::MD_nosanitize))
        typer.mark(*access);
      access->setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
      access->setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
    }
    if (is_strict) fix_declared_types(function);
  }
}

} // namespace ctlpool::pass
