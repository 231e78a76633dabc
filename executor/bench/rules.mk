.PHONY: bench-pool

POOL_BENCH_CLASSES := $(BUILD)/bench-pool-java

POOL_BENCH_OBJECTS := $(call objects_of,$(wildcard executor/bench/*.cpp))

$(POOL_BENCH_OBJECTS): | packages-bench

$(BUILD)/bench-pool: $(POOL_BENCH_OBJECTS)
	$(CLANG) -pthread $^ -ltbb -lfmt -o $@

$(POOL_BENCH_CLASSES)/Contestant.class: $(wildcard executor/bench/*.java) | packages-java
	javac -Xlint:all -Werror -d $(@D) $^

# The heap is there from the start, so that the JDK is not timed while it grows one.
bench-pool: $(BUILD)/bench-pool $(POOL_BENCH_CLASSES)/Contestant.class ## time the pool beside the JDK, Asio and oneTBB; ONLY='flood|purge' POOLS='ctlpool|jdk' for some
	$(BUILD)/bench-pool 'java -Xms1g -XX:+AlwaysPreTouch -cp $(POOL_BENCH_CLASSES) Contestant' '$(ONLY)' '$(POOLS)'
