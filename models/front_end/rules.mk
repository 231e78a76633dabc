FRONT_END_SOURCES := $(wildcard models/front_end/*.cpp)

FLAGS_models/front_end/ += $(LLVM_FLAGS) -O1

# Apart from the pass, which is also loaded where clang's libraries are not.
$(BUILD)/ctlpool-front-end.so: $(call objects_of,$(call unit_of,front_end,$(FRONT_END_SOURCES)))
	$(CLANG) -shared $^ -o $@
