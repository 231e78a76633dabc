PROGRAM_SOURCES += $(wildcard properties/conformance/*.cpp) $(SEQUENTIAL_MODEL_SOURCES)
