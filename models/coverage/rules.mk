.PHONY: coverage

FLAGS_models/coverage/plugin.cpp += $(FLAGS_models/pass/)
FLAGS_models/coverage/gaps.cpp += $(FLAGS_models/scenario/) -O0
FLAGS_models/coverage/main.cpp += -O0

$(BUILD)/coverage-pass.so: $(call objects_of,models/coverage/plugin.cpp)
	$(CLANG) -shared $^ -o $@

$(BUILD)/coverage: $$(call objects_of,$$(PROGRAM_SOURCES) \
    models/coverage/main.cpp models/coverage/gaps.cpp) | $(MODEL_INPUTS)
	$(CLANG) -pthread -rdynamic $(filter %.o,$^) $(PROGRAM_LIBRARIES) -o $@

coverage: $(BUILD)/coverage $(BUILD)/coverage-pass.so ## fail on a line or branch that no search reaches
	timeout 1800 $^ models/coverage/exceptions.toml models/suite

$(BUILD)/test-models: $(call objects_of,models/coverage/gaps.cpp)
