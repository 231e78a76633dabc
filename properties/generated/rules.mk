FLAGS_properties/generated/main.cpp += -O0

$(BUILD)/generated-properties: $$(call objects_of,$(wildcard properties/generated/*.cpp) \
    $$(PROGRAM_SOURCES)) | $$(MODEL_INPUTS)
	$(CLANG) -pthread -rdynamic $^ $(PROGRAM_LIBRARIES) -lrapidcheck -o $@
