.PHONY: conform-timers

FLAGS_properties/timers/ += -O0

$(BUILD)/timer-scripts: $(call objects_of,properties/timers/scripts.cpp)
	$(CLANG) -pthread $^ -lfmt -o $@

$(BUILD)/timer-scripts-java/JdkTimers.class: properties/timers/JdkTimers.java | packages-java
	javac -Xlint:all -Werror -d $(@D) $<

TIMER_SCRIPTS ?= 500
JDK_TIMERS = timeout 300 java --add-opens java.base/java.util.concurrent=ALL-UNNAMED \
  -cp $(BUILD)/timer-scripts-java JdkTimers $(BUILD)/timer-scripts.txt

# The second run shows that the comparison can fail.
conform: conform-timers
conform-timers: $(BUILD)/timer-scripts $(BUILD)/timer-scripts-java/JdkTimers.class ## compare the scheduled executor and the companions with the JDK
	timeout 300 $< $(SEED) $(TIMER_SCRIPTS) >$(BUILD)/timer-scripts.txt
	$(JDK_TIMERS)
	$(JDK_TIMERS) without-departure-28 | grep '^The JDK answers'
