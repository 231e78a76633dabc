#include "support/modules.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <map>
#include <stdexcept>

namespace ctlpool::support {
namespace {

std::map<std::uintptr_t, Module>& modules_by_base() {
  static std::map<std::uintptr_t, Module> modules;
  return modules;
}

std::uintptr_t base_of(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return reinterpret_cast<std::uintptr_t>(found.dli_fbase);
}

} // namespace

EntryPoint load_module(const std::filesystem::path& module, const char* entry_name) {
  void* const library = dlopen(std::filesystem::absolute(module).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, entry_name) : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror()); // NOLINT(concurrency-mt-unsafe)
  const std::uintptr_t base = base_of(entry);
  Descriptor file(open(module.c_str(), O_RDONLY | O_CLOEXEC), "read " + module.string());
  modules_by_base().try_emplace(base, base, std::move(file));
  return reinterpret_cast<EntryPoint>(entry);
}

bool exports(EntryPoint entry, const char* name) {
  Dl_info module{};
  dladdr(reinterpret_cast<const void*>(entry), &module);
  return dlsym(dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD), name) != nullptr;
}

const Module* module_at(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto found = modules_by_base().find(base_of(reinterpret_cast<const void*>(address)));
  return found != modules_by_base().end() ? &found->second : nullptr;
}

} // namespace ctlpool::support
