include(CMakeFindDependencyMacro)
find_dependency(Threads)

if(NOT TARGET ctlpool::ctlpool)
  # Through links such as /lib -> /usr/lib, the headers lie beside the real folder.
  get_filename_component(_ctlpool_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_ctlpool_include "${_ctlpool_here}/../../../include" ABSOLUTE)
  add_library(ctlpool::ctlpool INTERFACE IMPORTED)
  set_target_properties(ctlpool::ctlpool PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_ctlpool_include}"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES Threads::Threads)
  unset(_ctlpool_here)
  unset(_ctlpool_include)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/ctlpoolAddTest.cmake")
