// It has counter.h as a precompiled header.
_Atomic int count;

void* add(void* unused) {
#ifdef IS_ATOMIC
  count += step();
#else
  count = count + step();
#endif
  return unused;
}
