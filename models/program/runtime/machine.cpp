// Questions about the process and the machine. Each has one answer: see docs/library-models.md.

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "program/runtime/ordering.hpp"
#include "program/runtime/text.hpp"

using namespace ctlpool::runtime;

namespace {

constexpr pid_t process_id = 1000;
constexpr uid_t user_id = 1000;
constexpr long most_open_files = 1024;
constexpr long stack_size = long{8} << 20U;

std::uint32_t thread_ids_given = 0;
thread_local pid_t thread_id = 0;

} // namespace

int ctlpool::runtime::processors() {
  constexpr int most_tried = 3;
  if (const int given = ctlpool_processors(); given != 0) return given;
  return 1 + ctlpool_sched_sample(most_tried, "a question about the number of processors, of which "
                                              "only 1 to 3 were tried; name one with --processors");
}

/// It is given when it is first asked for, so that other threads stay alike.
pid_t ctlpool::runtime::id_of_this_thread() {
  if (thread_id == 0)
    thread_id = is_the_main_thread()
                    ? process_id
                    : process_id + 1 +
                          static_cast<pid_t>(
                              fetch_add(&thread_ids_given, 1, Order::relaxed, Reveals::outcome));
  return thread_id;
}

extern "C" {

// ---- The environment is empty, and no stream is a terminal

char* model_getenv(const char* name) { return read_string(name), nullptr; }
char* model_secure_getenv(const char* name) { return model_getenv(name); }
int model_isatty(int /*descriptor*/) { return fail_with(ENOTTY), 0; }
int model_fileno(FILE* stream) { return stream == stderr ? STDERR_FILENO : STDOUT_FILENO; }

// ---- Ids

pid_t model_getpid() { return process_id; }
pid_t model_getppid() { return 1; }
pid_t model_gettid() { return id_of_this_thread(); }
uid_t model_getuid() { return user_id; }
uid_t model_geteuid() { return user_id; }
gid_t model_getgid() { return user_id; }
gid_t model_getegid() { return user_id; }

int model_prctl(int option, ...) {
  if (option != PR_SET_NAME) ctlpool_unmodelled("a call of prctl that the checker cannot model");
  return 0;
}

// ---- Limits

int model_getpagesize() { return page_size; }

int model_getrlimit(int resource, rlimit* limit) {
  if (resource < 0 || resource >= RLIM_NLIMITS) return fail_with(EINVAL);
  *limit = {RLIM_INFINITY, RLIM_INFINITY};
  if (resource == RLIMIT_STACK) limit->rlim_cur = stack_size;
  if (resource == RLIMIT_NOFILE) limit->rlim_cur = most_open_files;
  return 0;
}
int model_getrlimit64(int resource, rlimit* limit) { return model_getrlimit(resource, limit); }

long model_sysconf(int name) {
  constexpr long ticks_in_a_second = 100;
  constexpr long cache_line = 64;
  constexpr long least_stack = 16384;
  switch (name) {
  case _SC_NPROCESSORS_ONLN:
  case _SC_NPROCESSORS_CONF: return processors();
  case _SC_PAGESIZE: return page_size;
  case _SC_CLK_TCK: return ticks_in_a_second;
  case _SC_OPEN_MAX: return most_open_files;
  case _SC_THREAD_STACK_MIN: return least_stack;
  case _SC_LEVEL1_DCACHE_LINESIZE: return cache_line;
  default: ctlpool_unmodelled("a call of sysconf that the checker cannot model");
  }
}
long model___sysconf(int name) { return model_sysconf(name); }

// ---- Processors

int model_get_nprocs() { return processors(); }
int model_get_nprocs_conf() { return processors(); }

/// A thread may move at any moment. The pass drops a call whose result is not used.
int model_sched_getcpu() {
  constexpr int most_choices = 255;
  const int count = processors();
  if (count > most_choices)
    ctlpool_unmodelled("a call of sched_getcpu on more than 255 processors");
  return ctlpool_sched_choose(count);
}

int model_sched_getaffinity(pid_t /*thread*/, std::size_t size, cpu_set_t* set) {
  const int count = processors();
  if (static_cast<std::size_t>(count) > size * __CHAR_BIT__) return fail_with(EINVAL);
  __builtin_memset(set, 0, size);
  for (int processor = 0; processor < count; ++processor) CPU_SET_S(processor, size, set);
  return 0;
}
int model_pthread_getaffinity_np(pthread_t /*thread*/, std::size_t size, cpu_set_t* set) {
  return model_sched_getaffinity(0, size, set) == 0 ? 0 : EINVAL;
}
/// Threads may still run at once wherever they are told to stay.
int model_sched_setaffinity(pid_t /*thread*/, std::size_t size, const cpu_set_t* set) {
  ctlpool_read_defined(set, size);
  return 0;
}
int model_pthread_setaffinity_np(pthread_t /*thread*/, std::size_t size, const cpu_set_t* set) {
  return model_sched_setaffinity(0, size, set);
}
int model___sched_cpucount(std::size_t size, const unsigned char* set) {
  int count = 0;
  for (std::size_t byte = 0; byte < size; ++byte) count += __builtin_popcount(set[byte]);
  return count;
}
}
