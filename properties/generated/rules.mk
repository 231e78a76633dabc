.PHONY: generated-properties generated-properties-long generated-races

FLAGS_properties/generated/main.cpp += -O0

$(BUILD)/generated-properties: \
    $$(call objects_of,$(wildcard properties/generated/*.cpp) $$(PROGRAM_SOURCES)) | $$(MODEL_INPUTS)
	$(CLANG) -pthread -rdynamic $^ $(PROGRAM_LIBRARIES) -lrapidcheck -o $@

properties: generated-properties
properties-long: generated-properties-long generated-races

generated-properties generated-races: | packages-jq

generate = RC_PARAMS="seed=$(SEED) max_success=$(1)"

# The two races show that the property can fail, and that its file reproduces the failure.
generated-properties: $(BUILD)/generated-properties $(BUILD)/ctlpool
	$(call generate,1500) timeout 600 $< reference $(BUILD)/counterexample.toml
	$(call generate,20000) timeout 600 properties/generated/hunt.sh $(BUILD)/generated \
	  rollback-strands-task no-wake-up-chain

generated-properties-long: $(BUILD)/generated-properties
	$(call generate,50000) $< reference $(BUILD)/counterexample.toml

generated-races: $(BUILD)/generated-properties $(BUILD)/ctlpool ## count the races that the generator finds unaided
	$(call generate,20000) properties/generated/hunt.sh $(BUILD)/generated $(RACES)
