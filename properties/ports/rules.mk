.PHONY: ports

ports: $(BUILD)/native-port $(BUILD)/jdk-port ## build the ports that `ctlpool conform` can test

NATIVE_PORT_OBJECTS := $(PROTOCOL_OBJECTS) $(call objects_of,properties/ports/native/main.cpp)

$(BUILD)/native-port: $(NATIVE_PORT_OBJECTS) $(call objects_of,$(NATIVE_PORT_SOURCE))
	$(CLANG) -pthread $^ -o $@

GSON := /usr/share/java/gson.jar

# The port is short-lived, so it starts best with the quick compiler and the plainest collector.
$(BUILD)/jdk-port: $(wildcard properties/ports/jdk/*.java) | packages-java
	rm -rf $@-classes
	javac -Xlint:all -Werror -cp $(GSON) -d $@-classes $^
	printf '#!/bin/sh\nexec java %s -cp "%s:$$0-classes" JdkPort\n' \
	  '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' $(GSON) >$@
	chmod +x $@
