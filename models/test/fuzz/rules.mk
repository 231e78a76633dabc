.PHONY: fuzz fuzz-scenario

FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -O1

fuzz: fuzz-scenario ## fuzz the parsers for FUZZ_SECONDS each; finds go to build/fuzz

$(BUILD)/fuzz/scenario: models/test/fuzz/scenario_fuzzer.cpp $$(SCENARIO_FORMAT_SOURCES) \
    $(wildcard models/scenario/*.hpp)
	@mkdir -p $@-corpus
	$(CLANG) $(call flags_of,models/scenario/parser.cpp) $(FUZZ_FLAGS) $(filter %.cpp,$^) \
	  $(SCENARIO_FORMAT_LIBRARIES) -o $@

fuzz-scenario: $(BUILD)/fuzz/scenario
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -artifact_prefix=$<- $<-corpus models/suite
