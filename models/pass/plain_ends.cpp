// The ends of objects that have no destructor, for which clang writes no code.

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/lifetimes.hpp"
#include "pass/notes.hpp"
#include "pass/object_ends.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

llvm::Value* size_of_one(const llvm::DIType* type, llvm::Instruction& place) {
  return CheckBuilder(&place).getInt64(std::max<std::uint64_t>(data_size_of(type), 1));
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
    if (index + 1 == call.arg_size()) return {{type, first, size_of_one(type, call)}};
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
  const Tags tags{ended.tag_after_end_of(range.type)};
  if (data_size_of(range.type) != 0) {
    ended.add_destroyed_by_the_program(element_of(range.type));
    ended.add_plain(range.type);
    CheckBuilder(&place).check(end_object, {range.first, range.size})->setDebugLoc(line);
  } else if ((tags[0] & engine::cached::is_of_an_empty_class) == 0) {
    return;
  }
  ended.has_ends = true;
  emit_tag_call(place, end_in_place, {range.first, range.size}, &tags);
  place.getPrevNode()->setDebugLoc(line);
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

void mark_plain_ends(llvm::Function& function, EndedTypes& ended) {
  if (!is_of_cpp(*function.getSubprogram()->getUnit()) || is_an_allocators_destroy(function))
    return;
  for (const Note& end : notes_in(function, NoteKind::destroyed))
    end_range({end.type, end.address(), size_of_one(end.type, *end.place)}, *end.place,
              end.place->getDebugLoc(), ended);
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    const llvm::StringRef algorithm = algorithm_called_by(*call);
    const bool destroys = llvm::is_contained({"destroy", "destroy_at", "destroy_n"}, algorithm);
    if (!destroys && !algorithm.starts_with("uninitialized_default_construct")) continue;
    const std::optional<ObjectRange> range = range_given_to(*call);
    if (range && destroys) end_range(*range, *place_after(*call), call->getDebugLoc(), ended);
    else if (range) emit_tag_call(*call, begin_in_place, {range->first, range->size});
  }
}

} // namespace ctlpool::pass
