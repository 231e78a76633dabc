# `make test-programs ONLY=waiting` runs the tests whose names hold that word.
# CASE_OPTIONS=--audit gives that option to every CASE.
.PHONY: test-programs

# These programs are inputs for the checker, and many are wrong on purpose.
UNTIDY += $(filter-out %_test.cpp,$(wildcard models/test/programs/*.cpp)) models/examples/%
UNTIDY += models/test/frameworks/%

FLAGS_models/test/programs/program_test.cpp += -O0
FLAGS_models/test/programs/frameworks_test.cpp += -O0

$(BUILD)/test-programs: $$(call objects_of,models/test/programs/program_test.cpp \
    models/test/programs/frameworks_test.cpp \
    models/test/main.cpp models/test/workspace.cpp $$(PROGRAM_SOURCES))
	$(CLANG) -pthread -rdynamic $(filter %.o,$^) $(PROGRAM_LIBRARIES) -lcppunit -o $@

test: test-programs
test-programs: $(BUILD)/test-programs $(BUILD)/ctlpool
	timeout 1800 $(BUILD)/test-programs $(ONLY)
UNTIDY += models/test/fixtures/%
