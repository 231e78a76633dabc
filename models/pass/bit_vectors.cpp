#include "pass/bit_vectors.hpp"

#include <bit>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/faults.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// The last words of a vector<bool>. Its allocator comes before them.
enum BitVectorField : std::uint8_t {
  first_word,
  first_bit,
  last_word,
  last_bit,
  limit,
  field_count
};

constexpr unsigned bits_in_a_word = 64;

/// The vector has `size` bytes.
template <class Builder>
llvm::Value* read_field(Builder& builder, llvm::Value* vector, std::uint64_t size,
                        BitVectorField field) {
  llvm::Type* const pointer = builder.getPtrTy();
  return builder.CreateLoad(
      field == first_bit || field == last_bit ? builder.getInt32Ty() : pointer,
      builder.CreateConstGEP1_64(pointer, vector, (size / sizeof(void*)) - field_count + field));
}

llvm::Instruction& first_statement_of(llvm::Function& function) {
  llvm::Instruction& start = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  if (!start.getDebugLoc()) start.setDebugLoc(start_of(function));
  return start;
}

void check_index(llvm::Function& method) {
  llvm::Argument* const self = method.getArg(0);
  const std::uint64_t vector_size =
      std::max(self->getDereferenceableBytes(), self->getDereferenceableOrNullBytes());
  if (vector_size < field_count * sizeof(void*)) return;
  llvm::Instruction& start = first_statement_of(method);
  llvm::IRBuilder<> builder(&start);
  const auto read = [&](BitVectorField field) {
    return read_field(builder, self, vector_size, field);
  };
  llvm::Value* const bytes =
      builder.CreatePtrDiff(builder.getInt8Ty(), read(last_word), read(first_word));
  llvm::Value* const size =
      builder.CreateAdd(builder.CreateMul(bytes, builder.getInt64(CHAR_BIT)),
                        builder.CreateZExt(read(last_bit), builder.getInt64Ty()));
  llvm::Value* index = builder.getInt64(0);
  if (method.arg_size() == 2) index = method.getArg(1);
  fail_if(builder.CreateICmpUGE(index, size), start,
          "an access lies past the last element of a vector");
}

/// A reference is a pointer to a word, and a mask.
void check_reference(llvm::Function& method) {
  CheckBuilder builder(&first_statement_of(method));
  llvm::Value* const self = method.getArg(0);
  builder.check("ctlpool_check_bit",
                {builder.CreateLoad(builder.getPtrTy(), self),
                 builder.CreateLoad(builder.getInt64Ty(),
                                    builder.CreateConstGEP1_64(builder.getPtrTy(), self, 1))});
}

/// std::fill writes whole words. Each of its iterators comes as a word and the number of a bit.
void check_last_filled_bit(llvm::Function& fill) {
  CheckBuilder builder(&first_statement_of(fill));
  llvm::Value* const is_empty =
      builder.CreateAnd(builder.CreateICmpEQ(fill.getArg(0), fill.getArg(2)),
                        builder.CreateICmpEQ(fill.getArg(1), fill.getArg(3)));
  llvm::Value* const last = builder.CreateSub(
      builder.CreateZExt(fill.getArg(3), builder.getInt64Ty()), builder.getInt64(1));
  builder.check(
      "ctlpool_check_bit",
      {builder.CreateGEP(builder.getInt64Ty(), fill.getArg(2),
                         builder.CreateAShr(last, std::countr_zero(bits_in_a_word))),
       builder.CreateShl(builder.CreateZExt(builder.CreateNot(is_empty), builder.getInt64Ty()),
                         builder.CreateAnd(last, bits_in_a_word - 1))});
}

void set_spare_bits(llvm::Instruction& place, llvm::CallBase& method, bool are_spare) {
  CheckBuilder builder(&place);
  builder.SetCurrentDebugLocation(method.getDebugLoc());
  const auto read = [&](BitVectorField field) {
    return read_field(builder, method.getArgOperand(0), size_behind(method, 0), field);
  };
  builder.check("ctlpool_set_spare_bits", {read(last_word), read(last_bit), read(limit),
                                           builder.getInt32(are_spare ? 1 : 0)});
}

/// The method that has asked for the storage is about to fill it.
void open_new_storage(llvm::Function& allocate) {
  for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(allocate)) {
    CheckBuilder builder(exit);
    llvm::Value* const words = builder.CreateUDiv(
        builder.CreateAdd(allocate.getArg(1), builder.getInt64(bits_in_a_word - 1)),
        builder.getInt64(bits_in_a_word));
    builder.check("ctlpool_set_spare_bits",
                  {exit->getReturnValue(), builder.getInt32(0),
                   builder.CreateGEP(builder.getInt64Ty(), exit->getReturnValue(), words),
                   builder.getInt32(0)});
  }
}

bool is_a_method_of_a_bit_vector(const llvm::Function& function) {
  return class_of(function) != nullptr &&
         class_of(function)->getName().starts_with("vector<bool,") &&
         is_library_file(file_of(function));
}

/// A method's calls of other methods leave the spare bits open.
void close_spare_bits_after(llvm::Function& method) {
  for (llvm::User* user : llvm::to_vector(method.users())) {
    auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call == nullptr || call->getCalledFunction() != &method ||
        is_a_method_of_a_bit_vector(*call->getFunction()))
      continue;
    if (plain_name_of(method) == "erase" && call->arg_size() == 3) { // with one iterator
      CheckBuilder builder(call);
      builder.check(
          "ctlpool_check_bit",
          {call->getArgOperand(1),
           builder.CreateShl(builder.getInt64(1),
                             builder.CreateZExt(call->getArgOperand(2), builder.getInt64Ty()))});
    }
    if (!is_a_constructor(method)) set_spare_bits(*call, *call, false);
    set_spare_bits(*place_after(*call), *call, true);
  }
}

} // namespace

void check_bit_vectors(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    const llvm::StringRef name = plain_name_of(function);
    const llvm::StringRef symbol = function.getName();
    if (is_a_method_of_a_bit_vector(function)) {
      if (llvm::is_contained({"operator[]", "front", "back"}, name)) check_index(function);
      if (llvm::is_contained({"vector", "operator=", "assign", "push_back", "emplace_back",
                              "insert", "emplace", "erase", "pop_back", "resize", "clear",
                              "reserve", "shrink_to_fit"},
                             name))
        close_spare_bits_after(function);
    } else if (!file_of(function).ends_with("/stl_bvector.h")) {
      continue;
    } else if (symbol.contains("St14_Bit_reference") &&
               llvm::is_contained({"operator bool", "operator=", "flip"}, name)) {
      check_reference(function);
    } else if (name == "__fill_a1") {
      check_last_filled_bit(function);
    } else if (name == "_M_allocate" && function.getReturnType()->isPointerTy()) {
      open_new_storage(function);
    }
  }
}

} // namespace ctlpool::pass
