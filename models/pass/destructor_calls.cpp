// The ends of objects that have a destructor.

#include <llvm/Analysis/ValueTracking.h>

#include "pass/declarations.hpp"
#include "pass/new_expressions.hpp"
#include "pass/notes.hpp"
#include "pass/object_ends.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

/// The one byte of an empty class may be its neighbour's.
bool has_bytes_of_its_own(const llvm::CallBase& method) {
  if (size_behind(method, 0) != 1 || method.getCalledFunction() == nullptr)
    return size_behind(method, 0) > 1;
  const llvm::DICompositeType* const owner = class_of(*method.getCalledFunction());
  return data_size_of(owner) != 0;
}

bool may_destroy(const llvm::CallBase& call) {
  return call.isIndirectCall() || calls_a_destructor(call);
}

/// As opposed to the end of a variable, a temporary or a member.
bool destroys_in_place(const llvm::CallBase& call) {
  if (!may_destroy(call)) return false;
  if (note_on(call, NoteKind::destroyed_by_a_call)) return true;
  const llvm::Function& caller = *call.getFunction();
  const llvm::Value* const object = llvm::getUnderlyingObject(call.getArgOperand(0));
  return !call.isIndirectCall() && !is_a_constructor(caller) && !is_a_destructor(caller) &&
         llvm::isa<llvm::LoadInst, llvm::CallBase>(object) &&
         llvm::none_of(object->users(), [](const llvm::User* user) {
           return calls_the_runtimes(user, "operator delete");
         });
}

/// Null if only the call's target knows it.
const llvm::DIType* class_destroyed_by(const llvm::CallBase& call) {
  if (const std::optional<Note> note = note_on(call, NoteKind::destroyed_by_a_call))
    return note->type;
  const llvm::Function& caller = *call.getFunction();
  if (const auto parameters = caller.getSubprogram()->getTemplateParams();
      !is_the_programs_own(caller) && !parameters.empty())
    return parameters[parameters.size() - 1]->getType();
  return call.getCalledFunction() != nullptr ? class_of(*call.getCalledFunction()) : nullptr;
}

} // namespace

void mark_calls_of_destructors(llvm::Function& function, EndedTypes& ended) {
  if (is_a_destructor(function)) ended.add_class_of(function);
  const bool is_own = is_the_programs_own(function);
  if (!is_own &&
      !(is_library_file(file_of(function)) &&
        llvm::is_contained({"destroy", "destroy_at", "_Destroy"}, plain_name_of(function))))
    return;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (call->arg_size() != 1 || !(is_own ? destroys_in_place(*call) : may_destroy(*call)))
      continue;
    const Tags tags{ended.tag_after_end_of(as_a_class(class_destroyed_by(*call)))};
    if (!has_bytes_of_its_own(*call) && (tags[0] & engine::cached::is_of_an_empty_class) == 0)
      continue;
    llvm::Instruction& place = *place_after(*call);
    mark_bytes(place, end_in_place, call->getArgOperand(0), size_behind(*call, 0), &tags);
    place.getPrevNode()->setDebugLoc(call->getDebugLoc());
    ended.has_ends = true;
    const llvm::Function* const callee = call->getCalledFunction();
    ended.may_lack_derived_classes |=
        is_own || (callee != nullptr &&
                   callee->getArg(0)->getDereferenceableOrNullBytes() < size_behind(*call, 0));
    if (is_own) ended.add_destroyed_by_the_program(callee != nullptr ? class_of(*callee) : nullptr);
  }
}

} // namespace ctlpool::pass
