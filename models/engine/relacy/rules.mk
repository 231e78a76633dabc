PROGRAM_SOURCES += $(addprefix models/engine/,budget.cpp call_stack.cpp)
PROGRAM_SOURCES += $(addprefix models/engine/relacy/,host.cpp run.cpp search.cpp)

# Relacy switches fibers with longjmp, which a fortified C library takes for an attack.
FLAGS_models/engine/relacy/ += -U_FORTIFY_SOURCE
