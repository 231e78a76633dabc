# The engine is compiled as one unit, so that a step is inlined across the parts that it crosses.
CACHED_ENGINE_SOURCES := $(wildcard models/engine/cached/*.cpp models/engine/cached/*/*.cpp)
CACHED_ENGINE_UNIT := $(BUILD)/units/cached_engine.cpp
PROGRAM_SOURCES += $(CACHED_ENGINE_UNIT)
FLAGS_$(CACHED_ENGINE_UNIT) += -g1

# A folder changes when a file comes or goes.
$(CACHED_ENGINE_UNIT): $(sort $(dir $(CACHED_ENGINE_SOURCES)))
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(CACHED_ENGINE_SOURCES:models/%=%) >$@
