# The audit must be seen to fail, so the tests also get a pass that is broken on purpose.
BROKEN_PASS := $(BUILD)/broken-pass

$(BROKEN_PASS)/pass/liveness.cpp: models/pass/liveness.cpp models/test/cached/forgets-booleans.patch
	@mkdir -p $(@D)
	patch --quiet --fuzz=0 --output=$@ $^

PASS_UNIT := $(BUILD)/units/pass.cpp

$(BROKEN_PASS)/pass.so: $(PASS_UNIT) $(BROKEN_PASS)/pass/liveness.cpp $$(call objects_of,$(PASS_UNIT))
	$(COMPILE) -I$(BROKEN_PASS) $(call flags_of,$<) -O0 -shared $< -o $@

test-models: $(BROKEN_PASS)/pass.so

MODEL_TEST_SOURCES += models/test/cached/zone_test.cpp
MODEL_TEST_LIBRARIES += -lrapidcheck
FLAGS_models/test/cached/zone_test.cpp += -O0
