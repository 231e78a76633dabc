PASS_SOURCES := $(wildcard models/pass/*.cpp)

FLAGS_models/pass/ += $(LLVM_FLAGS)

$(BUILD)/ctlpool-pass.so: $(call objects_of,$(call unit_of,pass,$(PASS_SOURCES)))
	$(CLANG) -shared $^ -o $@
