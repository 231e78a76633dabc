#include "pass/addresses.hpp"

#include <array>
#include <optional>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/address_abi.hpp"
#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/constants.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::AddressUse;
using Opcode = llvm::Instruction;

constexpr unsigned bits_of_an_address = 47;

bool has_opcode(const llvm::Value* value, std::initializer_list<unsigned> opcodes) {
  return llvm::is_contained(opcodes, llvm::Operator::getOpcode(value));
}

/// A pointer that is put into a union beside a tag loses its top bits, and is widened again at
/// once.
bool keeps_an_address(const llvm::Value* value) {
  return llvm::isa<llvm::TruncInst>(value) && value->getType()->isIntegerTy() &&
         value->getType()->getIntegerBitWidth() >= bits_of_an_address &&
         llvm::all_of(value->users(), [](const llvm::User* user) {
           return llvm::isa<llvm::ZExtInst>(user) && user->getType()->isIntegerTy(64);
         });
}

bool may_be_an_address(const llvm::Value* value) {
  if (llvm::isa<llvm::ConstantData, llvm::Function>(value)) return false;
  if (value->getType()->isPointerTy()) return true;
  if (!value->getType()->isIntegerTy(64)) return false;
  if (has_opcode(value, {Opcode::ZExt}))
    return keeps_an_address(llvm::cast<llvm::User>(value)->getOperand(0));
  if (has_opcode(value, {Opcode::Sub}))
    return !has_opcode(llvm::cast<llvm::User>(value)->getOperand(1), {Opcode::PtrToInt});
  return !has_opcode(value, {Opcode::SExt, Opcode::Mul, Opcode::UDiv, Opcode::SDiv, Opcode::URem,
                             Opcode::SRem, Opcode::FPToSI, Opcode::FPToUI});
}

/// Whether the instruction is in a function of the C++ library whose name or class starts so.
bool is_inside(const llvm::Instruction& instruction, llvm::StringRef name) {
  for (const llvm::DILocation* at = instruction.getDebugLoc();
       at != nullptr && is_library_file(at->getFilename()); at = at->getInlinedAt()) {
    if (at->getScope()->getSubprogram()->getLinkageName().contains(name)) return true;
  }
  return false;
}

/// The modulus of `x % n` or `x & (n - 1)`, where `x` is the operand; null for any other use.
llvm::Value* modulus_in(const llvm::Use& use) {
  const llvm::User* const user = use.getUser();
  if (use.getOperandNo() != 0) return nullptr;
  if (has_opcode(user, {Opcode::URem, Opcode::SRem})) return user->getOperand(1);
  const auto mask =
      has_opcode(user, {Opcode::And}) ? constant_in(user->getOperand(1)) : std::nullopt;
  return mask && llvm::isMask_64(*mask) && *mask <= UINT32_MAX
             ? llvm::ConstantInt::get(user->getType(), *mask + 1)
             : nullptr;
}

/// Clang folds `(unsigned)&global` into a constant, where no instruction would show the loss of
/// bits.
void unfold_truncated_addresses(llvm::Instruction& user) {
  for (llvm::Use& operand : user.operands()) {
    auto* const cast = llvm::dyn_cast<llvm::ConstantExpr>(operand);
    if (cast == nullptr || !has_opcode(cast, {Opcode::Trunc, Opcode::PtrToInt}) ||
        cast->getType()->isIntegerTy(64) || llvm::isa<llvm::PHINode>(user))
      continue;
    llvm::IRBuilder<> builder(&user);
    operand.set(builder.Insert(new llvm::TruncInst(
        builder.CreateBitOrPointerCast(cast->getOperand(0), builder.getInt64Ty()),
        cast->getType())));
  }
}

/// Only then can a sum of integers lead to another object.
bool makes_pointers_of_integers(llvm::Module& module) {
  return llvm::any_of(module, [](llvm::Function& function) {
    return llvm::any_of(all_of_kind<llvm::IntToPtrInst>(function),
                        [](const llvm::Instruction* cast) { return is_the_users(*cast); });
  });
}

/// What a program prints decides nothing. The last two are what remains of an inlined putchar.
bool only_prints(const llvm::User* user) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
  return call != nullptr &&
         llvm::is_contained({"model.printf", "model.fprintf", "model.putchar", "model.putc",
                             "model.fputc", "ctlpool_use_value", "ctlpool_print_letter"},
                            call->getCalledOperand()->getName());
}

/// Only then can a text hold the digits of an address.
bool prints_into_memory(const llvm::Module& module) {
  return is_a_users_program(module) && llvm::any_of(module, [](const llvm::Function& function) {
           return llvm::any_of(std::array{"ctlpool_format", "_ZNSo"}, [&](llvm::StringRef name) {
             return function.getName().starts_with(name);
           });
         });
}

/// Whether the program does more with a character than copy it, print it, compare it with another,
/// or look for one that is no digit.
bool computes_with(const llvm::Value& character) {
  llvm::SmallPtrSet<const llvm::Value*, 8> seen;
  for (llvm::SmallVector<const llvm::Value*> copies{&character}; !copies.empty();) {
    const llvm::Value* const copy = copies.pop_back_val();
    for (const llvm::User* user : copy->users()) {
      const auto& next = *llvm::cast<llvm::Instruction>(user);
      if (next.hasMetadata(llvm::LLVMContext::MD_nosanitize) || only_prints(user)) continue;
      const auto is_a_digit = [](const llvm::Value* value) {
        const std::uint64_t code = constant_in(value).value_or(0);
        return code <= CHAR_MAX && llvm::isHexDigit(static_cast<char>(code));
      };
      if (llvm::isa<llvm::ZExtInst, llvm::SExtInst, llvm::TruncInst, llvm::PHINode,
                    llvm::SelectInst>(next)) {
        if (seen.insert(user).second) copies.push_back(user);
      } else if (llvm::isa<llvm::ICmpInst, llvm::SwitchInst>(next)) {
        if (llvm::any_of(next.operand_values(), is_a_digit)) return true;
      } else if (llvm::isa<llvm::StoreInst>(next) ? !copy->getType()->isIntegerTy(8)
                                                  : !llvm::isa<llvm::BranchInst>(next)) {
        return true;
      }
    }
  }
  return false;
}

/// As a hash does, a word at a time: with memcpy, which promises no alignment, or through a cast.
bool may_read_characters(const llvm::LoadInst& load, std::uint64_t size) {
  const auto* const element = llvm::dyn_cast<llvm::GEPOperator>(load.getPointerOperand());
  return load.getAlign() < size ||
         (element != nullptr && element->getResultElementType()->isIntegerTy(8));
}

class AddressWatcher {
public:
  explicit AddressWatcher(llvm::Module& module)
      : builder_(module.getContext()), watches_sums_(makes_pointers_of_integers(module)),
        watches_text_(prints_into_memory(module)) {}

  void watch(llvm::Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (auto* const comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
      return watch_comparison(*comparison);
    if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      return watch_store(*store);
    if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return watch_load(*load);
    if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
      return watch_copy(*copy);
    if (instruction.getNumOperands() == 0 ||
        !instruction.getOperand(0)->getType()->isIntegerTy(64) ||
        llvm::none_of(instruction.operand_values(), may_be_an_address))
      return;
    if (watches_sums_ && is_the_users(instruction)) watch_sum(instruction);
    if (const std::optional<AddressUse> use = use_in(instruction);
        use && !watch_stripe(instruction))
      watch_result(instruction, *use);
  }

private:
  llvm::Value* as_word(llvm::Value* value) {
    return value->getType()->isPointerTy() ? builder_.CreatePtrToInt(value, builder_.getInt64Ty())
                                           : builder_.CreateZExt(value, builder_.getInt64Ty());
  }

  llvm::Constant* place_text(const llvm::Instruction& instruction) {
    const std::string text = users_place_of(instruction);
    llvm::Constant*& known = places_[text];
    if (known == nullptr) known = builder_.CreateGlobalString(text, "ctlpool.place");
    return known;
  }

  void watch_comparison(llvm::ICmpInst& comparison) {
    llvm::Value* const left = comparison.getOperand(0);
    llvm::Value* const right = comparison.getOperand(1);
    // A string asks whether a text lies inside itself, which no order of other objects changes.
    if (!may_be_an_address(left) || !may_be_an_address(right) ||
        llvm::getUnderlyingObject(left) == llvm::getUnderlyingObject(right) ||
        is_inside(comparison, "_M_disjunct"))
      return;
    llvm::Value* const stand_in =
        emit(builder_, "ctlpool_address_to_compare",
             {as_word(left), as_word(right), builder_.getInt32(comparison.isEquality() ? 0 : 1)},
             builder_.getInt64Ty());
    comparison.setOperand(0, builder_.CreateBitOrPointerCast(stand_in, left->getType()));
  }

  void watch_store(llvm::StoreInst& store) {
    if (store.getAlign() < alignof(void*) && may_be_an_address(store.getValueOperand()))
      emit(builder_, "ctlpool_address_stored",
           {as_word(store.getValueOperand()), store.getPointerOperand()});
  }

  /// The runtime reports its own uses of a text.
  void watch_load(llvm::LoadInst& load) {
    if (!watches_text_ || !load.getType()->isIntegerTy() || load.isAtomic() ||
        !load.getDebugLoc() ||
        load.getDebugLoc()->getFilename().starts_with(support::checker_prefix))
      return;
    const std::uint64_t size = load.getDataLayout().getTypeStoreSize(load.getType());
    if (size == 1 ? computes_with(load) : may_read_characters(load, size))
      CheckBuilder(&load).check("ctlpool_text_used", {load.getPointerOperand(),
                                                      builder_.getInt64(size), place_text(load)});
  }

  void watch_copy(llvm::MemTransferInst& copy) {
    const bool is_aligned = std::min(copy.getDestAlign().valueOrOne(),
                                     copy.getSourceAlign().valueOrOne()) >= alignof(void*);
    if (is_aligned || constant_in(copy.getLength()).value_or(sizeof(void*)) < sizeof(void*)) return;
    builder_.SetInsertPoint(copy.getNextNode()); // by then the source is known to be readable
    emit(builder_, "ctlpool_addresses_copied",
         {copy.getSource(), copy.getDest(), as_word(copy.getLength())});
  }

  void watch_sum(llvm::Instruction& sum) {
    const bool subtracts = sum.getOpcode() == Opcode::Sub && constant_in(sum.getOperand(1));
    if (!subtracts && !has_opcode(&sum, {Opcode::Add, Opcode::Or})) return;
    llvm::Value* const left = unreported_copy_of(sum.getOperand(0));
    llvm::Value* const right = unreported_copy_of(sum.getOperand(1));
    ask(sum, AddressUse::sum, left, right,
        CheckBuilder(&sum).CreateBinOp(llvm::cast<llvm::BinaryOperator>(sum).getOpcode(), left,
                                       right));
  }

  /// Nothing for an operation that leaves an address an address, or that does not look at it.
  static std::optional<AddressUse> use_in(const llvm::Instruction& instruction) {
    const auto amount = constant_in(instruction.getOperand(instruction.getNumOperands() - 1));
    switch (instruction.getOpcode()) {
    case Opcode::Sub: return amount ? std::nullopt : std::optional(AddressUse::difference);
    case Opcode::And: return AddressUse::mask;
    case Opcode::Xor: return AddressUse::flip;
    case Opcode::URem:
    case Opcode::SRem:
      return is_inside(instruction, "_Mod_range_hashing") ? AddressUse::bucket
                                                          : AddressUse::remainder;
    case Opcode::LShr:
    case Opcode::AShr:
      return amount >= bits_of_an_address || undoes_a_shift(&instruction)
                 ? std::nullopt
                 : std::optional(AddressUse::other);
    case Opcode::Shl:
      return llvm::all_of(instruction.users(), undoes_a_shift) ? std::nullopt
                                                               : std::optional(AddressUse::other);
    case Opcode::Trunc:
      if (instruction.getType()->getIntegerBitWidth() <= CHAR_BIT) return AddressUse::mask;
      return keeps_an_address(&instruction) || llvm::all_of(instruction.users(), only_prints)
                 ? std::nullopt
                 : std::optional(AddressUse::other);
    case Opcode::Mul:
    case Opcode::UDiv:
    case Opcode::SDiv:
    case Opcode::UIToFP:
    case Opcode::SIToFP: return AddressUse::other;
    default: return scrambles_bits(instruction) ? std::optional(AddressUse::other) : std::nullopt;
    }
  }

  /// `x << 16 >> 16` drops a tag.
  static bool undoes_a_shift(const llvm::User* user) {
    if (!has_opcode(user, {Opcode::LShr, Opcode::AShr}) ||
        !has_opcode(user->getOperand(0), {Opcode::Shl}))
      return false;
    const auto amount = constant_in(user->getOperand(1));
    return amount && *amount <= 16 &&
           amount == constant_in(llvm::cast<llvm::User>(user->getOperand(0))->getOperand(1));
  }

  static bool scrambles_bits(const llvm::Instruction& instruction) {
    using namespace llvm::Intrinsic;
    const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    return call != nullptr &&
           llvm::is_contained({fshl, fshr, bswap, bitreverse, ctpop, cttz, ctlz, umin, umax},
                              call->getIntrinsicID());
  }

  llvm::Value* ask(const llvm::Instruction& instruction, AddressUse use, llvm::Value* left,
                   llvm::Value* right, llvm::Value* result) {
    return emit(builder_, "ctlpool_address_result",
                {builder_.getInt32(static_cast<std::uint32_t>(use)), left, right, result,
                 place_text(instruction)},
                builder_.getInt64Ty());
  }

  /// Replaces the instruction's result for all but the code that has just been added after it.
  void replace(llvm::Instruction& instruction, llvm::ArrayRef<llvm::Use*> uses, llvm::Value* word) {
    llvm::Value* const result = builder_.CreateTrunc(word, instruction.getType());
    for (llvm::Use* use : uses) use->set(result);
  }

  static llvm::SmallVector<llvm::Use*> uses_of(llvm::Instruction& instruction) {
    return llvm::to_vector(llvm::make_pointer_range(instruction.uses()));
  }

  void watch_result(llvm::Instruction& instruction, AddressUse use) {
    llvm::Value* const left = instruction.getOperand(0);
    llvm::Value* right = builder_.getInt64(0);
    if (llvm::isa<llvm::BinaryOperator>(instruction)) right = instruction.getOperand(1);
    if (use == AddressUse::other) {
      ask(instruction, use, left, right, builder_.getInt64(0));
      return;
    }
    if (llvm::isa<llvm::TruncInst>(instruction))
      right = builder_.getInt64(
          llvm::maskTrailingOnes<std::uint64_t>(instruction.getType()->getIntegerBitWidth()));
    const llvm::SmallVector<llvm::Use*> uses = uses_of(instruction);
    builder_.SetInsertPoint(instruction.getNextNode());
    replace(instruction, uses, ask(instruction, use, left, right, as_word(&instruction)));
  }

  /// Picking one of a few things by an address, as `(x >> 4) % n`, `x / 64 & 7` and
  /// `(unsigned)x & 3` do, is a remainder followed by a division.
  bool watch_stripe(llvm::Instruction& scaling) {
    if (!scaling.hasOneUse() || !may_be_an_address(scaling.getOperand(0))) return false;
    llvm::Value* const modulus = modulus_in(*scaling.use_begin());
    auto& reduction = *llvm::cast<llvm::Instruction>(scaling.user_back());
    const auto amount = constant_in(scaling.getOperand(scaling.getNumOperands() - 1));
    std::uint64_t divisor = 0;
    if (has_opcode(&scaling, {Opcode::Trunc}) && has_opcode(&reduction, {Opcode::And})) divisor = 1;
    if (has_opcode(&scaling, {Opcode::LShr, Opcode::AShr}) && amount && *amount < 16)
      divisor = 1U << *amount;
    if (has_opcode(&scaling, {Opcode::UDiv, Opcode::SDiv}) && amount && *amount <= UINT16_MAX)
      divisor = *amount;
    if (modulus == nullptr || divisor == 0) return false;

    const llvm::SmallVector<llvm::Use*> uses = uses_of(reduction);
    builder_.SetInsertPoint(reduction.getNextNode());
    constexpr std::uint64_t no_address = UINT64_MAX; // which no remainder is
    const auto own = [](llvm::Value* value) {
      if (auto* const added = llvm::dyn_cast<llvm::Instruction>(value))
        added->setNoSanitizeMetadata();
      return value;
    };
    llvm::Value* const scale = builder_.getInt64(divisor);
    llvm::Value* const rest =
        ask(scaling, AddressUse::remainder, scaling.getOperand(0),
            own(builder_.CreateMul(as_word(modulus), scale)), builder_.getInt64(no_address));
    replace(reduction, uses,
            builder_.CreateSelect(own(builder_.CreateICmpEQ(rest, builder_.getInt64(no_address))),
                                  as_word(&reduction), own(builder_.CreateUDiv(rest, scale))));
    return true;
  }

  llvm::IRBuilder<> builder_;
  bool watches_sums_;
  bool watches_text_;
  llvm::StringMap<llvm::Constant*> places_;
};

} // namespace

void watch_addresses(llvm::Module& module) {
  describe_constants(module);
  AddressWatcher watcher(module);
  for (llvm::Function& function : module) {
    llvm::for_each(llvm::instructions(function), unfold_truncated_addresses);
    for (llvm::Instruction* instruction : all_of_kind<llvm::Instruction>(function)) {
      if (!instruction->hasMetadata(llvm::LLVMContext::MD_nosanitize)) watcher.watch(*instruction);
    }
  }
}

} // namespace ctlpool::pass
