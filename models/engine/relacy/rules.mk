RELACY_ENGINE_SOURCES := $(addprefix models/engine/,budget.cpp call_stack.cpp) \
  $(addprefix models/engine/relacy/,host.cpp run.cpp search.cpp)
PROGRAM_SOURCES += $(RELACY_ENGINE_SOURCES)

# Relacy switches fibers with longjmp, which a fortified C library takes for an attack.
FLAGS_models/engine/relacy/ += -U_FORTIFY_SOURCE
