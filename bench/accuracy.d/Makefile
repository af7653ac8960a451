# The program behind bench/accuracy: the core, with no server.
BUILD ?= $(abspath ../../build/accuracy)
SANITIZE =

include ../../test/core.mk

all: $(BUILD)/trials

$(BUILD)/trials: $(BUILD)/bench/accuracy.d/trials.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $^ -lm -o $@
