# The library's tests are built three ways. `make test-executor-gcc ONLY=cancel` runs some.
EXECUTOR_BUILDS := gcc thread address
EXECUTOR_COMPILER_gcc := g++ -O1
EXECUTOR_COMPILER_thread := $(CLANG) -O0 -fsanitize=thread
EXECUTOR_COMPILER_address := $(CLANG) -O0 -fsanitize=address,undefined \
  -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS

EXECUTOR_TEST_SOURCES := $(wildcard executor/test/*_test.cpp) models/test/main.cpp
# It replaces operator new, which ThreadSanitizer does not allow.
EXECUTOR_LEFT_OUT_thread := executor/test/exhaustion_test.cpp
EXECUTOR_FLAGS := -std=c++20 -g1 $(WARNINGS) -Wpedantic -Iexecutor/include -pthread

define executor_build
$(BUILD)/obj/$(1)/%.o: %.cpp | packages-build
	@mkdir -p $$(@D)
	$(HUGE_PAGES) $$(COMPILER_LAUNCHER) $(EXECUTOR_COMPILER_$(1)) $(EXECUTOR_FLAGS) \
	  -MMD -MP -c $$< -o $$@

$(BUILD)/test-executor-$(1): $(patsubst %.cpp,$(BUILD)/obj/$(1)/%.o,\
    $(filter-out $(EXECUTOR_LEFT_OUT_$(1)),$(EXECUTOR_TEST_SOURCES)))
	$(EXECUTOR_COMPILER_$(1)) -pthread $$^ -lcppunit -o $$@

.PHONY: test-executor-$(1)
test-executor: test-executor-$(1)
test-executor-$(1): $(BUILD)/test-executor-$(1)
	timeout 300 $$< $$(ONLY)
endef
$(foreach build,$(EXECUTOR_BUILDS),$(eval $(call executor_build,$(build))))

.PHONY: test-executor
test: test-executor
test-executor: ## test the library: with g++, and with clang under ThreadSanitizer and AddressSanitizer

.PHONY: test-portable

$(BUILD)/portable/%.cpp: executor/examples/%.cpp
	@mkdir -p $(@D)
	sed 's|ctlpool/ctlpool.hpp|ctlpool/portable.hpp|' $< >$@

$(BUILD)/portable/%.printed: $(BUILD)/obj/gcc/$(BUILD)/portable/%.o
	g++ -pthread $< -o $(@:.printed=)
	timeout 60 $(@:.printed=) >$@
	diff executor/examples/$*.expected $@

test-executor: test-portable
test-portable: $(BUILD)/portable/futures.printed $(BUILD)/portable/shutdown.printed
	executor/test/portable.sh g++ $(EXECUTOR_FLAGS)

.PHONY: soak test-soak
SOAK_TASKS := 100000000

$(BUILD)/soak: $(call objects_of,executor/test/soak.cpp)
	$(CLANG) -pthread $< -o $@

$(BUILD)/soak-thread: $(BUILD)/obj/thread/executor/test/soak.o
	$(EXECUTOR_COMPILER_thread) -pthread $< -o $@

soak: $(BUILD)/soak ## push 100 million tasks through a pool that keeps changing; SOAK_TASKS=N
	$< $(SOAK_TASKS)

test-executor: test-soak
test-soak: $(BUILD)/soak-thread
	timeout 300 $< 300000
