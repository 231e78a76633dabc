#include "pass/tag_maps.hpp"

#include <map>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "pass/check_builder.hpp"
#include "pass/faults.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral description_key = "ctlpool.access";

llvm::Constant* constant_for(llvm::Module& module, const Tags& map) {
  if (map.empty())
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
  const std::string name =
      "ctlpool.tags." +
      std::to_string(llvm::xxh3_64bits(llvm::ArrayRef(
          reinterpret_cast<const std::uint8_t*>(map.data()), map.size() * sizeof(Tag))));
  if (llvm::GlobalVariable* const known = module.getNamedGlobal(name)) return known;
  llvm::Constant* const bytes = llvm::ConstantDataArray::get(module.getContext(), map);
  return new llvm::GlobalVariable(module, bytes->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                  bytes, name);
}

/// The bytes of a local variable that an access or a marker is about.
struct Touch {
  explicit Touch(llvm::Instruction* user) : user(user) {
    const bool is_a_marker = llvm::isa<llvm::CallInst>(user);
    llvm::APInt offset(64, 0);
    (is_a_marker ? user->getOperand(0) : llvm::getLoadStorePointerOperand(user))
        ->stripAndAccumulateConstantOffsets(user->getDataLayout(), offset, true);
    first = offset.getZExtValue();
    size = is_a_marker ? llvm::cast<llvm::ConstantInt>(user->getOperand(1))->getZExtValue()
                       : user->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(user));
    if (!is_a_marker) description = description_of(*user);
    else if (llvm::is_contained({declare_types, fix_types, check_types},
                                llvm::cast<llvm::CallInst>(user)->getCalledOperand()->getName()))
      types = map_in(*user);
  }

  [[nodiscard]] bool has(std::uint64_t byte) const { return byte >= first && byte - first < size; }
  [[nodiscard]] bool overlaps(const Touch& other) const {
    return has(other.first) || other.has(first);
  }
  [[nodiscard]] Tag type_at(std::uint64_t byte) const {
    if (types.empty()) return description & engine::cached::type_and_owner_bits;
    const Tag type = types[(byte - first) % types.size()];
    return is_a_call_of(user, fix_types) ? engine::cached::as_declared(type) : type;
  }

  llvm::Instruction* user;
  std::uint64_t first;
  std::uint64_t size;
  std::uint32_t description = 0;
  llvm::ArrayRef<Tag> types;
};

/// Only writes to bytes that are neither read nor declared may differ freely.
bool is_used_as_another_type(llvm::ArrayRef<Touch> touches) {
  std::map<std::uint64_t, llvm::SmallVector<Tag, 2>> reads; // the types of each byte
  std::map<std::uint64_t, llvm::SmallVector<Tag, 2>> accesses;
  for (const Touch& touch : touches) {
    if (is_a_call_of(touch.user, fix_types) || (touch.types.empty() && touch.description == 0))
      continue;
    const bool is_a_read =
        llvm::isa<llvm::LoadInst>(touch.user) || is_a_call_of(touch.user, check_types);
    for (std::uint64_t byte = touch.first; touch.has(byte); ++byte) {
      const Tag type = touch.type_at(byte);
      if (!llvm::is_contained(accesses[byte], type)) accesses[byte].push_back(type);
      if (is_a_read && !llvm::is_contained(reads[byte], type)) reads[byte].push_back(type);
    }
  }
  return llvm::any_of(touches, [&](const Touch& touch) {
    const auto& others = is_a_call_of(touch.user, fix_types) ? accesses : reads;
    for (auto other = others.lower_bound(touch.first);
         other != others.end() && touch.has(other->first); ++other) {
      if (!llvm::all_of(other->second, [&](Tag type) {
            return engine::cached::may_be_used_as(touch.type_at(other->first), type);
          }))
        return true;
    }
    return false;
  });
}

bool may_be_used_after(const Touch& end, llvm::AllocaInst& local, llvm::ArrayRef<Touch> touches) {
  return llvm::any_of(touches, [&](const Touch& use) {
    if (!use.overlaps(end) ||
        ((use.description &
          (engine::cached::writes_for_the_program | engine::cached::writes_to_a_member)) == 0 &&
         !is_a_call_of(use.user, check_object) && !is_a_call_of(use.user, check_class)))
      return false;
    auto beginnings = markers_of(local, llvm::Intrinsic::lifetime_start);
    for (const Touch& touch : touches) {
      if ((is_a_call_of(touch.user, begin_in_place) || is_a_call_of(touch.user, place_object)) &&
          touch.has(use.first))
        beginnings.push_back(touch.user);
    }
    return may_come_after(use.user, end.user, beginnings);
  });
}

} // namespace

bool is_a_call_of(const llvm::Value* value, llvm::StringRef name) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool is_a_tag_marker(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr &&
         llvm::is_contained({declare_types, fix_types, check_types, copy_types, clear_tags,
                             begin_in_place, place_object, end_in_place, check_object, check_class},
                            call->getCalledOperand()->getName());
}

void emit_tag_call(llvm::Instruction& before, llvm::StringRef name,
                   llvm::ArrayRef<llvm::Value*> arguments, const Tags* map) {
  CheckBuilder builder(&before);
  llvm::SmallVector<llvm::Value*> all(arguments);
  if (map != nullptr)
    all.append({constant_for(*before.getModule(), *map), builder.getInt64(map->size())});
  llvm::CallInst* const call = builder.check(name, all);
  call->addParamAttr(0, llvm::Attribute::NoCapture);
  call->addFnAttr(llvm::Attribute::get(before.getContext(), "call-inline-cost", "0"));
}

void mark_bytes(llvm::Instruction& before, llvm::StringRef marker, llvm::Value* address,
                std::uint64_t size, const Tags* map) {
  emit_tag_call(before, marker, {address, llvm::IRBuilder<>(&before).getInt64(size)}, map);
}

void clear_before(llvm::Instruction& place, llvm::Value* address, llvm::Value* size, Tag flags) {
  emit_tag_call(place, clear_tags, {address, size, llvm::IRBuilder<>(&place).getInt32(flags)});
}

void clear_before(llvm::Instruction& place, llvm::Value* address, std::uint64_t size, Tag flags) {
  clear_before(place, address, llvm::IRBuilder<>(&place).getInt64(size), flags);
}

llvm::ArrayRef<Tag> map_in(const llvm::Instruction& marker) {
  const auto& call = llvm::cast<llvm::CallBase>(marker);
  const llvm::StringRef bytes =
      llvm::cast<llvm::ConstantDataArray>(
          llvm::cast<llvm::GlobalVariable>(call.getArgOperand(call.arg_size() - 2))
              ->getInitializer())
          ->getRawDataValues();
  return {reinterpret_cast<const Tag*>(bytes.data()), bytes.size() / sizeof(Tag)};
}

std::uint32_t description_of(const llvm::Instruction& access) {
  const llvm::MDNode* const node = access.getMetadata(description_key);
  return node != nullptr
             ? llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue()
             : 0;
}

std::uint32_t description_to_check(const llvm::Instruction& access) {
  return !access.isAtomic() || is_the_programs_own(author_of(access)) ? description_of(access) : 0;
}

void add_to_description(llvm::Instruction& access, std::uint32_t bits) {
  llvm::Constant* const description = llvm::ConstantInt::get(
      llvm::Type::getInt32Ty(access.getContext()), description_of(access) | bits);
  access.setMetadata(description_key, llvm::MDNode::get(access.getContext(),
                                                        llvm::ValueAsMetadata::get(description)));
}

bool is_a_write_for_the_program(const llvm::Value& code) {
  const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&code);
  return store != nullptr && (description_of(*store) & engine::cached::writes_for_the_program) != 0;
}

bool needs_its_tags(llvm::AllocaInst& local, llvm::ArrayRef<llvm::Instruction*> accesses) {
  llvm::SmallVector<Touch> touches;
  for (llvm::Instruction* access : accesses) {
    if (is_a_tag_marker(access) || description_of(*access) != 0) touches.emplace_back(access);
  }
  // Most variables are a scalar that is used as just that.
  if (llvm::all_of(touches, [&](const Touch& touch) {
        return touch.description != 0 && touch.type_at(0) == touches.front().type_at(0);
      }))
    return false;
  return is_used_as_another_type(touches) || llvm::any_of(touches, [&](const Touch& touch) {
           return is_a_call_of(touch.user, end_in_place) &&
                  may_be_used_after(touch, local, touches);
         });
}

} // namespace ctlpool::pass
