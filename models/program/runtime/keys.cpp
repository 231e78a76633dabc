#include <pthread.h>

#include <array>
#include <utility>

#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

constexpr unsigned most_keys = 16;

struct Key {
  void (*destroy)(void*);
  std::uint16_t was_deleted; // atomic, since a key may be deleted while a thread ends
  Life life;
};

unsigned key_count = 0;
std::array<Key, most_keys> keys{};
thread_local std::array<void*, most_keys> values{};
thread_local std::array<bool, most_keys> awaits_destruction{};

/// No key is 0, so that a variable which pthread_key_create never set is noticed.
unsigned index_of(pthread_key_t key) {
  if (key - 1 >= most_keys) ctlpool_misused("a key is used, and was never created");
  keys[key - 1].life.require("a key");
  return key - 1;
}

void destroy_value(void* place) {
  auto* const value = static_cast<void**>(place);
  const auto index = value - values.data();
  awaits_destruction[index] = false;
  if (*value != nullptr && fetch_add(&keys[index].was_deleted, 0, Order::relaxed) == 0)
    keys[index].destroy(std::exchange(*value, nullptr));
}

} // namespace

extern "C" {

int model_pthread_key_create(pthread_key_t* key, void (*destroy)(void*)) {
  const unsigned index = fetch_add(&key_count, 1, Order::relaxed);
  if (index >= most_keys) ctlpool_reach_limit("the limit of 16 pthread keys");
  keys[index].destroy = destroy;
  keys[index].life.begin();
  *key = index + 1;
  return 0;
}

int model_pthread_key_delete(pthread_key_t key) {
  Key& deleted = keys[index_of(key)];
  deleted.life.end();
  fetch_add(&deleted.was_deleted, 1, Order::relaxed);
  return 0;
}

void* model_pthread_getspecific(pthread_key_t key) { return values[index_of(key)]; }

int model_pthread_setspecific(pthread_key_t key, void* value) {
  const unsigned index = index_of(key);
  values[index] = value;
  if (value != nullptr && keys[index].destroy != nullptr &&
      !std::exchange(awaits_destruction[index], true))
    at_thread_exit(ExitStage::keys, destroy_value, &values[index]);
  return 0;
}
}
