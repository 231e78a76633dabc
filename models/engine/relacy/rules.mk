RELACY_ENGINE_SOURCES := $(addprefix models/engine/,budget.cpp call_stack.cpp) \
  $(wildcard models/engine/relacy/*.cpp)
PROGRAM_SOURCES += $(RELACY_ENGINE_SOURCES)

# Relacy switches fibers with longjmp, which a fortified C library takes for an attack.
FLAGS_models/engine/relacy/ += -U_FORTIFY_SOURCE
