#pragma once

#include <cstdint>
#include <filesystem>

// The shared objects that hold the code under test: models and users' programs.
namespace ctlpool::support {

using EntryPoint = void (*)(void*);

/// Loads it for the life of the process. Throws std::runtime_error if it cannot.
EntryPoint load_module(const std::filesystem::path& module, const char* entry_name);

/// False for the code of this program and of the system's libraries.
bool is_in_module(std::uintptr_t address);

} // namespace ctlpool::support
