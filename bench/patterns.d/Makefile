# The program behind bench/patterns: the core and the tests' simulated fleet, with no server.

BUILD ?= $(abspath ../../build/patterns)
SANITIZE =

include ../../test/core.mk

all: $(BUILD)/patterns

$(BUILD)/patterns: $(BUILD)/bench/patterns.d/main.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $^ -lm -o $@

-include $(BUILD)/bench/patterns.d/main.d
