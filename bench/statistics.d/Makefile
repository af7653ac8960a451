# The program behind bench/statistics: the core and the tests' simulated network, with no server.

BUILD ?= $(abspath ../../build/statistics)
SANITIZE =

include ../../test/core.mk

all: $(BUILD)/replay

$(BUILD)/replay: $(BUILD)/bench/statistics.d/replay.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $^ -lm -o $@

-include $(BUILD)/bench/statistics.d/replay.d
