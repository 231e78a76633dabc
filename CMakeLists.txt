# The library alone, for FetchContent, add_subdirectory and `cmake --install`.
# The checker and the tests are built by the Makefile.
cmake_minimum_required(VERSION 3.14)
project(ctlpool VERSION 0.1.0 LANGUAGES CXX)

find_package(Threads REQUIRED)

add_library(ctlpool INTERFACE)
add_library(ctlpool::ctlpool ALIAS ctlpool)
target_include_directories(ctlpool SYSTEM INTERFACE "${PROJECT_SOURCE_DIR}/executor/include")
target_compile_features(ctlpool INTERFACE cxx_std_20)
target_link_libraries(ctlpool INTERFACE Threads::Threads)

include(executor/package/ctlpoolAddTest.cmake)

# The same files as `make install-library`. A project that embeds this one does not install them.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  configure_file(executor/package/ctlpool.pc.in ctlpool.pc @ONLY)
  configure_file(executor/package/ctlpoolConfigVersion.cmake.in ctlpoolConfigVersion.cmake @ONLY)
  install(DIRECTORY executor/include/ctlpool DESTINATION include)
  install(FILES "${PROJECT_BINARY_DIR}/ctlpool.pc" DESTINATION lib/pkgconfig)
  install(FILES executor/package/ctlpoolConfig.cmake executor/package/ctlpoolAddTest.cmake
                "${PROJECT_BINARY_DIR}/ctlpoolConfigVersion.cmake" DESTINATION lib/cmake/ctlpool)
  install(FILES LICENSE DESTINATION share/doc/ctlpool)
endif()
