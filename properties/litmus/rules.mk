.PHONY: litmus-properties litmus-properties-long

LITMUS_SOURCES := $(wildcard properties/litmus/*.cpp)
$(foreach name,main description,$(eval FLAGS_properties/litmus/$(name).cpp += -O0))

$(BUILD)/litmus-properties: $$(call objects_of,$(LITMUS_SOURCES) $$(PROGRAM_SOURCES)) \
    | $$(MODEL_INPUTS)
	$(link_oracle)

properties: litmus-properties
properties-long: litmus-properties-long

litmus-properties: $(BUILD)/litmus-properties ## compare the checker with the axioms of RC11 on 5,000 litmus tests
	RC_PARAMS="seed=$(SEED) max_success=5000" $<

litmus-properties-long: $(BUILD)/litmus-properties
	RC_PARAMS="seed=$(SEED) max_success=200000" $<
