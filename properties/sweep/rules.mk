.PHONY: sweep sweep-slice

PROGRAM_SOURCES += $(wildcard properties/sweep/*.cpp)

sweep: $(BUILD)/ctlpool ## check every scenario up to size 4; SWEEP_OPTIONS="--size 5" for more
	$< sweep $(SWEEP_OPTIONS)

# All of the small sizes, and an even sample of the next.
test: sweep-slice
sweep-slice: $(BUILD)/ctlpool
	timeout 600 $< sweep --size 3
	timeout 600 $< sweep --size 4 --shard 1/20
