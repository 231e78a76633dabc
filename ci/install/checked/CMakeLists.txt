# A user's project, with one test that is right and one that loses a count.
cmake_minimum_required(VERSION 3.20)
project(checked LANGUAGES C)
find_package(ctlpool REQUIRED)
enable_testing()

add_executable(atomic_test test.c)
target_link_libraries(atomic_test PRIVATE Threads::Threads checked::atomic_counter)
ctlpool_add_test(atomic_test OPTIONS --jobs 1)

add_executable(racy_test test.c)
ctlpool_add_test(racy_test NAME loses_a_count OPTIONS --jobs 1 FLAGS -DUNUSED)
target_link_libraries(racy_test PRIVATE Threads::Threads -Wl,--as-needed
  $<$<CONFIG:Debug>:atomic_counter> $<$<CONFIG:Release>:racy_counter>)

add_subdirectory(lib)
