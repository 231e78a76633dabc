#include <assert.h>
#include <counter.h>
#include <pthread.h>

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, add, 0);
  add(0);
  pthread_join(other, 0);
  assert(count == 2);
}
