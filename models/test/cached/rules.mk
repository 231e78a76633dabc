# The audit must be seen to fail, so the tests also get a pass that is broken on purpose.
BROKEN_PASS := $(BUILD)/broken-pass

$(BROKEN_PASS)/liveness.cpp: models/pass/liveness.cpp models/test/cached/forgets-booleans.patch
	@mkdir -p $(@D)
	patch --quiet --fuzz=0 --output=$@ $^

$(BROKEN_PASS)/pass.so: $(BROKEN_PASS)/liveness.cpp \
    $$(call objects_of,$$(filter-out %/liveness.cpp,$$(PASS_SOURCES)))
	$(CLANG) $(call flags_of,models/pass/liveness.cpp) -shared $^ -o $@

test-models: $(BROKEN_PASS)/pass.so

MODEL_TEST_SOURCES += models/test/cached/zone_test.cpp
MODEL_TEST_LIBRARIES += -lrapidcheck
FLAGS_models/test/cached/zone_test.cpp += -O0
