# Exit, fork and shared objects. The two compilers' builds differ in all else that bears on those,
# and each host loads the plugins of both.
PROCESS := $(BUILD)/process
PROCESS_COMPILER_gcc := g++ -O1
PROCESS_COMPILER_clang := $(CLANG) -O0
PROCESS_PROGRAM_gcc := -fno-pie -no-pie
PROCESS_PROGRAM_clang := -rdynamic -Qunused-arguments
PROCESS_PLUGIN_gcc := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
PROCESS_PLUGIN_clang := -fPIC

PROCESS_LINK_plain :=
PROCESS_LINK_symbolic := -Wl,-Bsymbolic
PROCESS_LINK_script := -s -Wl,--gc-sections,--version-script=executor/test/process/exports.map

define process_build
$(BUILD)/obj/process-$(1)/%.o: executor/test/process/%.cpp | packages-build
	@mkdir -p $$(@D) $(PROCESS)
	$$(COMPILER_LAUNCHER) $(PROCESS_COMPILER_$(1)) $$(EXECUTOR_FLAGS) -MMD -MP -c $$< -o $$@ \
	  $$(if $$(filter plugin,$$*),$(PROCESS_PLUGIN_$(1)),$(PROCESS_PROGRAM_$(1)))

$(PROCESS)/%-$(1): $(BUILD)/obj/process-$(1)/%.o
	$(PROCESS_COMPILER_$(1)) $(PROCESS_PROGRAM_$(1)) -pthread $$< -o $$@

$(PROCESS)/plugin-$(1)-%.so: $(BUILD)/obj/process-$(1)/plugin.o
	$(PROCESS_COMPILER_$(1)) -shared -pthread $$(PROCESS_LINK_$$*) $$< -o $$@

$(PROCESS)/other-$(1).so: $(PROCESS)/plugin-$(1)-script.so
	cp $$< $$@

test-process: $(addprefix $(PROCESS)/,host-$(1) exit_and_fork-$(1) other-$(1).so \
  $(foreach link,plain symbolic script,plugin-$(1)-$(link).so))
endef
$(foreach compiler,gcc clang,$(eval $(call process_build,$(compiler))))

.PHONY: test-process
test-executor: test-process
test-process: $(PROCESS)/bare_host-gcc $(PROCESS)/child_of_a_task-clang
	executor/test/process/run.sh $(PROCESS)
