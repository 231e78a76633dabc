// Usage: bare_host PLUGIN OTHER_PLUGIN
// It has none of the library's code, so the first plugin holds what the two share.

#include <dlfcn.h>

#include <thread>

#include "plugin.hpp"

int main(int /*count*/, char** arguments) {
  void* const first = dlopen(arguments[1], RTLD_NOW);
  void* const second = dlopen(arguments[2], RTLD_NOW);
  const auto thread_in = [](void* handle) {
    return static_cast<Plugin*>(dlsym(handle, "plugin"))->current_thread();
  };
  const bool agree = thread_in(first) == thread_in(second);
  dlclose(first);
  bool works_on = false;
  std::thread([&] { works_on = thread_in(second) != nullptr; }).join();
  return agree && works_on ? 0 : 1;
}
