.PHONY: test-conform conform

FLAGS_properties/test/ += -O0

$(BUILD)/test-conform: $(PROTOCOL_OBJECTS) $(call objects_of,$(wildcard properties/test/*.cpp) \
    $(addprefix models/,test/main.cpp test/workspace.cpp support/input.cpp support/layout.cpp \
    support/system.cpp))
	$(CLANG) -pthread $^ -lcppunit -lfmt -o $@

CONFORM_TEST := $(BUILD)/test-conform $(BUILD)/ctlpool $(BUILD)/native-port

test: test-conform
test-conform: $(CONFORM_TEST)
	timeout 900 $< ProtocolTest BrokenPortTest

SEEDED_PORTS := count-lost old-keep-alive core-stays-untimed never-grows core-not-kept \
  no-self-interrupt reentrant-worker-lock dropped-future-hangs no-recheck-after-offer \
  leaver-ignores-queue no-wake-up-chain taken-task-dropped thread-counts-itself double-decrement \
  discard-oldest-spins

CONFORM_OPTIONS ?= --runs 20 --schedules 60

# One after another, since each uses all cores.
conform: $(CONFORM_TEST) ports $(SEEDED_PORTS:%=$(BUILD)/seeded/%/port) ## test the JDK, the native build and seeded bugs as ports
	timeout 900 $(BUILD)/ctlpool conform --seed $(SEED) $(CONFORM_OPTIONS) --variant jdk -- $(BUILD)/jdk-port
	timeout 900 $(BUILD)/ctlpool conform --seed $(SEED) $(CONFORM_OPTIONS) -- $(BUILD)/native-port
	timeout 900 $< JdkPortTest SeededPortTest
