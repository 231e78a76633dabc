# ctlpool_add_test(TARGET [NAME name] [EXCLUDE library...] [OPTIONS word...] [FLAGS flag...])
#
# Adds a test that runs `ctlpool check` on an executable and the project's libraries that it links.
# The checker is told their objects, and finds the source and flags of each in compile_commands.json.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.14...3.25)

function(ctlpool_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" NAME "EXCLUDE;OPTIONS;FLAGS")
  if(CMAKE_VERSION VERSION_LESS 3.20 OR NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "ctlpool_add_test needs CMake 3.20, and a generator for make or Ninja")
  endif()
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ctlpool_add_test: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(TARGET "${target}")
    get_target_property(type "${target}" TYPE)
  endif()
  if(NOT TARGET "${target}" OR NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "ctlpool_add_test: ${target} is not an executable target")
  endif()
  get_filename_component(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" REALPATH)
  find_program(CTLPOOL_PROGRAM ctlpool HINTS "${here}/../../../bin" DOC "The model checker")
  if(NOT CTLPOOL_PROGRAM)
    message(FATAL_ERROR "ctlpool_add_test: the checker is not installed; set CTLPOOL_PROGRAM to it")
  endif()
  if(NOT DEFINED given_NAME)
    set(given_NAME "ctlpool.${target}")
  endif()

  # The state of this call lives on the target, under names that start with `key`.
  string(MD5 key "${given_NAME} ${target}")
  set(key "ctlpool_${key}")
  set_property(TARGET "${target}" PROPERTY ${key}_excluded ${given_EXCLUDE}
    gtest gtest_main gmock gmock_main Catch2 Catch2WithMain doctest_with_main)
  set(objects "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${key}_KIND>>")
  set(objects "$<FILTER:${objects},INCLUDE,[.]o$>") # not precompiled headers
  string(REPLACE _KIND _always always "${objects}")
  string(REPLACE _KIND _if_needed if_needed "${objects}")
  set(list "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${key}-$<CONFIG>.txt")
  file(GENERATE OUTPUT "${list}" CONTENT "$<JOIN:${if_needed},\n>\n")
  add_test(NAME "${given_NAME}"
    COMMAND "${CTLPOOL_PROGRAM}" check -p "${CMAKE_BINARY_DIR}" "${always}" --libraries "${list}"
            ${given_OPTIONS} -- ${given_FLAGS}
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  set_tests_properties("${given_NAME}" PROPERTIES LABELS ctlpool)

  # A library may be defined, or linked, after this call.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
    CALL _ctlpool_collect [==[${target}]==] ${key} [==[${target}]==] always 1 [==[]==])")
endfunction()

# Adds the objects of `target` and of all that it links to those of `test`. `kind` is that of
# whatever links it, `condition` is a generator expression, and `path` has the targets on the way.
function(_ctlpool_collect test key target kind condition path)
  get_property(aliased TARGET "${target}" PROPERTY ALIASED_TARGET)
  get_property(excluded TARGET "${test}" PROPERTY ${key}_excluded)
  if(target IN_LIST excluded)
    return()
  elseif(aliased)
    _ctlpool_collect("${test}" ${key} "${aliased}" ${kind} "${condition}" "${path}")
    return()
  endif()
  get_target_property(type "${target}" TYPE)
  if(type STREQUAL "STATIC_LIBRARY" AND NOT kind STREQUAL "whole")
    set(kind if_needed)
  elseif(type STREQUAL "SHARED_LIBRARY" OR kind STREQUAL "whole")
    set(kind always)
  elseif(type STREQUAL "EXECUTABLE" AND NOT path STREQUAL "")
    return()
  endif()

  string(MD5 visit "${target} ${kind} ${condition}")
  get_property(is_visited TARGET "${test}" PROPERTY ${key}_${visit})
  if(is_visited OR target IN_LIST path)
    return()
  endif()
  set_property(TARGET "${test}" PROPERTY ${key}_${visit} TRUE)
  list(APPEND path "${target}")

  get_target_property(is_imported "${target}" IMPORTED)
  if(NOT is_imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
    set_property(TARGET "${target}" PROPERTY EXPORT_COMPILE_COMMANDS ON)
    set_property(TARGET "${test}" APPEND PROPERTY ${key}_${kind}
      "$<${condition}:$<TARGET_OBJECTS:${target}>>")
  endif()

  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES SOURCES INTERFACE_SOURCES)
    get_property(items TARGET "${target}" PROPERTY ${property})
    if(property MATCHES SOURCES)
      string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" names "${items}")
      string(REPLACE "TARGET_OBJECTS:" "" names "${names}")
    else()
      string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${items}")
    endif()
    list(REMOVE_DUPLICATES names)
    foreach(name IN LISTS names)
      if(TARGET "${name}")
        _ctlpool_describe_link("${name}" "${items}")
        _ctlpool_collect("${test}" ${key} "${name}" ${link_kind} "${link_condition}" "${path}")
      endif()
    endforeach()
  endforeach()
endfunction()

# Sets link_kind and link_condition, from the caller's `kind` and `condition`, for a target whose
# name occurs in these items. Only the generator knows what $<$<CONFIG:Debug>:name> comes to.
function(_ctlpool_describe_link name items)
  set(link_kind ${kind} PARENT_SCOPE)
  string(REGEX MATCHALL "WHOLE_ARCHIVE,[^>]*|--whole-archive(;[^-;][^;]*)*" whole "${items}")
  string(REPLACE "," ";" whole "${whole}")
  if(name IN_LIST whole)
    set(link_kind whole PARENT_SCOPE)
  endif()

  set(link_condition "${condition}" PARENT_SCOPE)
  if(name IN_LIST items OR "$<LINK_ONLY:${name}>" IN_LIST items)
    return()
  endif()
  # These have a value only on a link line. The first two list their libraries with commas.
  string(REGEX MATCHALL "\\$<LINK_(LIBRARY|GROUP):[^$>]*>" groups "${items}")
  foreach(group IN LISTS groups)
    string(REGEX REPLACE "\\$<[^,]*,|[,>]" ";" members "${group}")
    string(REPLACE "${group}" "${members}" items "${items}")
  endforeach()
  string(REGEX REPLACE "\\$<(LINK_ONLY|TARGET_OBJECTS):" "$<1:" items "${items}")
  string(REGEX REPLACE "\\$<(LINK|COMPILE)_LANG[A-Z_]*:[^>]*>" 1 items "${items}")
  set(link_condition "$<AND:${condition},$<IN_LIST:${name},$<1:${items}>>>" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
