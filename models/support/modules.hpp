#pragma once

#include <cstdint>
#include <filesystem>

#include "support/system.hpp"

// The shared objects that hold the code under test: models and users' programs.
namespace ctlpool::support {

struct Module {
  std::uintptr_t base = 0;
  Descriptor file; // kept open for its debug information, since a cache may be deleted
};

using EntryPoint = void (*)(void*);

/// Loads it for the life of the process. Throws std::runtime_error if it cannot.
EntryPoint load_module(const std::filesystem::path& module, const char* entry_name);

/// Whether the module of that entry point has this symbol too.
bool exports(EntryPoint entry, const char* name);

/// Null for the code of this program and of the system's libraries.
const Module* module_at(std::uintptr_t address);

} // namespace ctlpool::support
