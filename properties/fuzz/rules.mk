.PHONY: fuzz-protocol

$(BUILD)/fuzz/protocol: properties/fuzz/protocol_fuzzer.cpp properties/protocol/protocol.cpp \
    properties/protocol/protocol.hpp properties/fuzz/protocol_seeds.jsonl
	@mkdir -p $@-corpus
	split --lines=1 $(filter %.jsonl,$^) $@-corpus/seed-
	$(CLANG) $(HOST_FLAGS) $(FUZZ_FLAGS) $(filter %.cpp,$^) -o $@

fuzz: fuzz-protocol
fuzz-protocol: $(BUILD)/fuzz/protocol
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -artifact_prefix=$<- $<-corpus
