// Anonymous mappings. Each is a block of whole pages, which only munmap may free.

#include <sys/mman.h>

#include <cerrno>

#include "engine/cached/abi/memory_abi.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

constexpr int usual_protection = PROT_READ | PROT_WRITE;

std::size_t in_whole_pages(std::size_t size) {
  return (size + page_size - 1) / page_size * page_size;
}

} // namespace

extern "C" {

void* model_mmap(void* /*hint*/, std::size_t size, int protection, int flags, int /*descriptor*/,
                 off_t /*offset*/) {
  if ((flags & MAP_ANONYMOUS) == 0 || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0 ||
      protection != usual_protection)
    ctlpool_unmodelled("a call of mmap for more than plain memory, which the checker cannot model");
  if (size == 0 || size >= impossible_size)
    return fail_with(size == 0 ? EINVAL : ENOMEM), MAP_FAILED;
  void* const pages = ctlpool_allocate_as(in_whole_pages(size), page_size,
                                          ctlpool::engine::cached::Storage::from_mmap);
  ctlpool_define(pages, in_whole_pages(size));
  return pages;
}
void* model_mmap64(void* hint, std::size_t size, int protection, int flags, int descriptor,
                   off_t offset) {
  return model_mmap(hint, size, protection, flags, descriptor, offset);
}

int model_munmap(void* pages, std::size_t size) {
  if (!ctlpool_is_whole_block(pages, in_whole_pages(size)))
    ctlpool_unmodelled("a call of munmap for other than one whole mapping, which the checker "
                       "cannot model");
  ctlpool_require_freeable(pages, ctlpool::engine::cached::Storage::from_mmap);
  ctlpool_free(pages);
  return 0;
}

int model_madvise(void* /*pages*/, std::size_t /*size*/, int advice) {
  if (advice != MADV_NORMAL && advice != MADV_RANDOM && advice != MADV_SEQUENTIAL &&
      advice != MADV_WILLNEED && advice != MADV_HUGEPAGE && advice != MADV_NOHUGEPAGE)
    ctlpool_unmodelled("a call of madvise that changes memory, which the checker cannot model");
  return 0;
}
}
