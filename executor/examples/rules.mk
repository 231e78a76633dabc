# Each example must print what its .expected file holds.
EXAMPLE_TESTS := $(patsubst executor/examples/%.cpp,example-%,$(wildcard executor/examples/*.cpp))
.PHONY: examples $(EXAMPLE_TESTS)

$(BUILD)/examples/%: $(BUILD)/obj/executor/examples/%.o
	@mkdir -p $(@D)
	$(CLANG) -pthread $< -o $@

test: examples
examples: $(or $(EXAMPLE_TESTS),no-example-was-found) ## run the library's examples

$(EXAMPLE_TESTS): example-%: $(BUILD)/examples/%
	timeout 60 $< >$<.printed
	@cat $<.printed
	@diff executor/examples/$*.expected $<.printed
