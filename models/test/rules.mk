# Every models/test/*.cpp goes into one program. `make test-models ONLY=ParserTest` runs one suite.
.PHONY: test-models

MODEL_TEST_SOURCES := $(wildcard models/test/*.cpp)
MODEL_TEST_LIBRARIES += -lcppunit

# Unoptimised tests compile faster.
FLAGS_models/test/ += -O0

# The scripts that tests run in a Workspace use these tools.
$(call objects_of,models/test/workspace.cpp): | packages-test

$(BUILD)/test-models: $$(call objects_of,$$(MODEL_TEST_SOURCES) $$(PROGRAM_SOURCES))
	$(CLANG) -pthread -rdynamic $(filter %.o,$^) $(PROGRAM_LIBRARIES) $(MODEL_TEST_LIBRARIES) -o $@

test: test-models
test-models: $(BUILD)/test-models $(BUILD)/ctlpool
	timeout 1800 $(BUILD)/test-models $(ONLY)
