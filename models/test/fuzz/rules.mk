.PHONY: fuzz fuzz-scenario

FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -O1

fuzz: fuzz-scenario ## fuzz the parsers for FUZZ_SECONDS each; finds go to build/fuzz

$(BUILD)/fuzz/scenario: models/test/fuzz/scenario_fuzzer.cpp $$(SCENARIO_FORMAT_SOURCES) \
    models/support/input.cpp $(wildcard models/scenario/*.hpp)
	@mkdir -p $@-corpus
	$(CLANG) $(call flags_of,models/scenario/parser.cpp) $(FUZZ_FLAGS) $(filter %.cpp,$^) \
	  $(SCENARIO_FORMAT_LIBRARIES) -o $@

fuzz-scenario: $(BUILD)/fuzz/scenario
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -artifact_prefix=$<- $<-corpus models/suite

.PHONY: fuzz-schedule
fuzz: fuzz-schedule

$(BUILD)/fuzz/schedule: models/test/fuzz/schedule_fuzzer.cpp models/replay/schedule_file.cpp \
    models/replay/schedule_file.hpp $(call objects_of,models/support/input.cpp \
    models/support/digest.cpp models/support/system.cpp)
	@mkdir -p $@-corpus
	$(CLANG) $(HOST_FLAGS) $(FUZZ_FLAGS) $(filter %.cpp %.o,$^) -lfmt -lxxhash -o $@

fuzz-schedule: $(BUILD)/fuzz/schedule
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -max_len=16384 -artifact_prefix=$<- $<-corpus \
	  models/test/fixtures
