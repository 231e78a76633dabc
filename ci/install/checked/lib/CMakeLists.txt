add_compile_options(-Wall -Werror -Wduplicated-cond -fipa-pta)

# No test needs demo.c, which has a main() of its own.
add_library(step STATIC step.c demo.c)

foreach(kind atomic racy)
  add_library(${kind}_counter STATIC counter.c)
  add_library(checked::${kind}_counter ALIAS ${kind}_counter)
  target_include_directories(${kind}_counter PUBLIC .)
  target_precompile_headers(${kind}_counter PRIVATE counter.h)
  target_link_libraries(${kind}_counter PRIVATE step)
endforeach()
target_compile_definitions(atomic_counter PRIVATE IS_ATOMIC)
