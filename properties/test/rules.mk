.PHONY: test-conform conform conform-jdk conform-native conform-seeded

FLAGS_properties/test/ += -O0

$(BUILD)/test-conform: $(PROTOCOL_OBJECTS) $(call objects_of,$(wildcard properties/test/*.cpp) \
    $(addprefix models/,test/main.cpp test/workspace.cpp scenario/input.cpp builder/layout.cpp \
    builder/system.cpp))
	$(CLANG) -pthread $^ -lcppunit -lfmt -o $@

CONFORM_TEST := $(BUILD)/test-conform $(BUILD)/ctlpool $(BUILD)/native-port

test: test-conform
test-conform: $(CONFORM_TEST)
	$< ProtocolTest BrokenPortTest

conform: conform-jdk conform-native conform-seeded ## test the JDK and the native build as ports

CONFORM = $(BUILD)/ctlpool conform --seed $(SEED) --level 1

conform-jdk: $(BUILD)/jdk-port $(BUILD)/ctlpool
	$(CONFORM) --variant jdk -- $<

conform-native: $(BUILD)/native-port $(BUILD)/ctlpool
	$(CONFORM) -- $<

SEEDED_PORTS := count-lost old-keep-alive core-stays-untimed

conform-seeded: $(CONFORM_TEST) $(SEEDED_PORTS:%=$(BUILD)/seeded/%/port)
	$< SeededPortTest
