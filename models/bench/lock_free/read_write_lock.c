// N threads, of which every second one writes, share a lock that counts its readers.
#include "common.h"

enum { WRITER = -1 };

static atomic_int holders;
static int left, right;

static bool try_to_read(void) {
  int seen = LOAD(holders, relaxed);
  return seen != WRITER && CAS(holders, seen, seen + 1, acquire, relaxed);
}

static bool try_to_write(void) {
  int nobody = 0;
  return CAS(holders, nobody, WRITER, acquire, relaxed);
}

static void* reader(void* unused) {
  while (!try_to_read()) {}
  assert(left == right);
  ADD(holders, -1, release);
  return NULL;
}

static void* writer(void* unused) {
  while (!try_to_write()) {}
  right = ++left;
  STORE(holders, 0, release);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(thread < N / 2 ? writer : reader, 0);
  join_all();
  assert(left == N / 2);
}
