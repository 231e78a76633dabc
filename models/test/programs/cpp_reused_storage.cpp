// A new object may have new POSIX objects, whatever was in its storage.

#include <pthread.h>

#include <condition_variable>
#include <optional>
#include <semaphore>
#include <vector>

#include "cases.h"

/// It has no destructor, as is common on Linux.
struct Account {
  pthread_mutex_t mutex;

  Account() { open(); }
  void open() { pthread_mutex_init(&mutex, nullptr); }
  void use() {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  }
};

struct Branch : virtual Account {
  pthread_cond_t changed[2];

  Branch() {
    for (pthread_cond_t& one : changed) pthread_cond_init(&one, nullptr);
  }
};
struct Bank : Branch {};

CASE(constructors_reuse_storage) { // verified
  std::optional<Bank> bank;
  std::optional<std::binary_semaphore> signal;
  std::optional<std::condition_variable> changed;
  std::vector<Account> accounts;
  for (int round = 0; round < 2; ++round) {
    bank.emplace().use();
    signal.emplace(0).release();
    changed.emplace().notify_one();
    accounts.clear();
    accounts.emplace_back().use();
  }
}

CASE(placement_new_has_no_constructor_to_call) { // verified
  alignas(pthread_mutex_t) std::byte storage[sizeof(pthread_mutex_t)];
  for (int round = 0; round < 2; ++round)
    pthread_mutex_init(new (storage) pthread_mutex_t, nullptr);
}

CASE(method_initialises_again) { // no-crash
  // says: initialised again
  Account account;
  account.open(); // here
}

CASE(vector_moves_its_mutexes) { // no-crash
  // says: only a copy
  std::vector<Account> accounts(1);
  accounts.emplace_back();
  accounts[0].use(); // here
}
