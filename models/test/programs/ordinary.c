// Correct programs in the usual styles of C, on which no check may raise an alarm.

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "cases.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

struct job {
  void (*run)(void*);
  void* argument;
  TAILQ_ENTRY(job) link;
};

struct pool {
  TAILQ_HEAD(, job) jobs;
  int is_closed;
};

static void* work(struct pool* const pool) {
  for (;;) {
    pthread_mutex_lock(&mutex);
    while (TAILQ_EMPTY(&pool->jobs) && !pool->is_closed) pthread_cond_wait(&changed, &mutex);
    struct job* const job = TAILQ_FIRST(&pool->jobs);
    if (job != NULL) TAILQ_REMOVE(&pool->jobs, job, link);
    pthread_mutex_unlock(&mutex);
    if (job == NULL) return NULL;
    job->run(job->argument);
    free(job);
  }
}

static void square(int* number) { *number *= *number; }

CASE(pool_with_cast_callbacks) { // verified
  struct pool pool = {TAILQ_HEAD_INITIALIZER(pool.jobs), 0};
  pthread_t workers[2];
  int numbers[] = {2, 3};
  for (int at = 0; at < 2; ++at) pthread_create(workers + at, NULL, (void* (*)(void*))work, &pool);
  for (int at = 0; at < 2; ++at) {
    struct job* const job = malloc(sizeof *job);
    if (job == NULL) abort();
    *job = (struct job){.run = (void (*)(void*))square, .argument = &numbers[at]};
    pthread_mutex_lock(&mutex);
    TAILQ_INSERT_TAIL(&pool.jobs, job, link);
    pool.is_closed = at == 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
  }
  for (int at = 0; at < 2; ++at) pthread_join(workers[at], NULL);
  assert(numbers[0] + numbers[1] == 13);
}

struct link {
  struct link* next;
};

struct entry {
  char name[8];
  struct link link;
};

#define ENTRY_OF(place) ((struct entry*)((char*)(place) - offsetof(struct entry, link)))

CASE(intrusive_ring) { // verified
  struct link head = {&head};
  struct entry entries[2];
  for (int at = 0; at < 2; ++at) {
    snprintf(entries[at].name, sizeof entries[at].name, "job %d", at);
    entries[at].link.next = head.next;
    head.next = &entries[at].link;
  }
  int total = 0;
  for (struct entry* one = ENTRY_OF(head.next); &one->link != &head; one = ENTRY_OF(one->link.next))
    total += one->name[4] - '0';
  assert(total == 1);
}

static struct {
  char lines[2][32];
  int count;
} journal;

static void record(const char* const format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pthread_mutex_lock(&mutex);
  vsnprintf(journal.lines[journal.count++], sizeof *journal.lines, format, arguments);
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&mutex);
  va_end(arguments);
}

static void* report(void* unused) { return record("thread %lu", pthread_self()), NULL; }

CASE(journal_with_a_timed_wait) { // verified
  pthread_t thread;
  pthread_create(&thread, NULL, report, NULL);
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 1;
  pthread_mutex_lock(&mutex);
  while (journal.count == 0 && pthread_cond_timedwait(&changed, &mutex, &deadline) != ETIMEDOUT) {
  }
  pthread_mutex_unlock(&mutex);
  report(NULL);
  pthread_join(thread, NULL);
  assert(strcmp(journal.lines[0], journal.lines[1]) != 0);
}

struct box {
  double sides[3];
};

struct shape {
  struct box (*scale)(struct box, double);
  _Bool (*is_flat)(const struct box*);
};

static struct box scale_box(const struct box box, const double factor) {
  const struct box scaled = {{box.sides[0] * factor, box.sides[1] * factor}};
  return scaled;
}
static _Bool is_flat_box(const struct box* box) { return box->sides[2] == 0; }

CASE(table_of_operations) { // verified
  const struct shape shape = {scale_box, is_flat_box};
  const struct box box = shape.scale((struct box){{1, 2, 3}}, 2);
  assert(shape.is_flat(&box) && box.sides[1] == 4);
}

CASE(growing_buffer) { // verified
  char* bytes = NULL;
  size_t size = 0;
  const char* const words[] = {"one", "two"};
  for (const char* const* word = words; word != words + 2; ++word) {
    for (const char* old = bytes; old != bytes + size; ++old) assert(*old != 0);
    char* const grown = realloc(bytes, size + strlen(*word) + 1);
    if (grown == NULL) break;
    bytes = grown;
    size += sprintf(bytes + size, "%s", *word);
  }
  free(bytes);
}
