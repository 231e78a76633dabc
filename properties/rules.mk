.PHONY: properties properties-long sequential-properties sequential-properties-long

SEED ?= 1

PROTOCOL_OBJECTS := $(call objects_of,$(wildcard properties/protocol/*.cpp))
PROPERTY_SOURCES := properties/sequential/main.cpp $(wildcard properties/sequential/*_properties.cpp)
SEQUENTIAL_MODEL_SOURCES := $(filter-out $(PROPERTY_SOURCES),$(wildcard properties/sequential/*.cpp))
NATIVE_PORT_SOURCE := properties/ports/native/native_port.cpp

# ---- RapidCheck

properties: sequential-properties ## run the RapidCheck properties; SEED=N for other cases
properties-long: sequential-properties-long ## the same, with many more cases

$(foreach source,$(PROPERTY_SOURCES),$(eval FLAGS_$(source) += -O0))

link_properties = $(CLANG) -pthread $(filter %.o,$^) -lrapidcheck -o $@

$(BUILD)/sequential-properties: $(PROTOCOL_OBJECTS) \
    $(call objects_of,$(PROPERTY_SOURCES) $(SEQUENTIAL_MODEL_SOURCES) $(NATIVE_PORT_SOURCE))
	$(link_properties)

sequential-properties: $(BUILD)/sequential-properties
	RC_PARAMS="seed=$(SEED) max_success=2000" timeout 300 $<

sequential-properties-long: $(BUILD)/sequential-properties
	RC_PARAMS="seed=$(SEED) max_success=50000" $<
