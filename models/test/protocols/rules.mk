.PHONY: test-protocols test-queue-histories test-weakened-orders

PROTOCOLS := models/test/protocols
PROTOCOLS_BUILD := $(BUILD)/protocols
PROTOCOLS_OBJECTS = $(call objects_of,models/test/main.cpp $(RELACY_ENGINE_SOURCES))

FLAGS_$(PROTOCOLS)/ += -O1 -DHAS_SEEDED_BUGS=false

$(PROTOCOLS_BUILD)/patched: $(PROTOCOLS)/seeded.patch $(shell find executor/include -type f)
	rm -rf $(@D)/executor
	mkdir -p $(@D)/executor
	cp -R executor/include $(@D)/executor
	patch --quiet --fuzz=0 --no-backup-if-mismatch -p1 -d $(@D) <$<
	touch $@

$(BUILD)/obj/$(PROTOCOLS)/seeded_test.o: $(PROTOCOLS)/protocols_test.cpp $(PROTOCOLS_BUILD)/patched
	@mkdir -p $(@D)
	$(COMPILER_LAUNCHER) $(CLANG) -I$(PROTOCOLS_BUILD)/executor/include $(HOST_FLAGS) -O0 \
	  -DHAS_SEEDED_BUGS=true -MMD -MP -c $< -o $@

$(PROTOCOLS_BUILD)/%-test: $(BUILD)/obj/$(PROTOCOLS)/%_test.o $$(PROTOCOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CLANG) -pthread $(filter %.o,$^) -lcppunit -o $@

test: test-protocols
test-protocols: $(PROTOCOLS_BUILD)/protocols-test $(PROTOCOLS_BUILD)/seeded-test ## run every schedule of the small protocols on Relacy
	$(PROTOCOLS_BUILD)/protocols-test
	$(PROTOCOLS_BUILD)/seeded-test

# It is an input for the checker.
UNTIDY += $(PROTOCOLS)/queue_histories.cpp

test: test-queue-histories
test-queue-histories: $(BUILD)/ctlpool $(PROTOCOLS_BUILD)/patched ## check that the native shim's queue is linearizable
	$(PROTOCOLS)/queue_histories.sh $(BUILD)/ctlpool $(PROTOCOLS_BUILD)/executor/include

test: test-weakened-orders
test-weakened-orders: $(BUILD)/ctlpool | packages-jq ## check that the native shim needs each of its memory orders
	$(PROTOCOLS)/weakened.sh $(BUILD)/ctlpool
