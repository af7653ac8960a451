# The benchmarks' programs: the core and the tests' simulators, with no server. `make NAME` builds
# $(BUILD)/NAME.

BUILD ?= $(abspath ../build/simulators)
SANITIZE =
PROGRAMS = accuracy patterns replay rules statistics votes

include ../test/core.mk

objects_of = $(patsubst %.c,$(BUILD)/bench/%.o,$(wildcard $1))

.PHONY: $(PROGRAMS)
all: $(PROGRAMS)

$(PROGRAMS): %: $(BUILD)/%

$(BUILD)/accuracy: $(call objects_of,accuracy.d/*.c)
$(BUILD)/patterns: $(call objects_of,patterns.d/*.c)
$(BUILD)/replay: $(call objects_of,replay/*.c)
$(BUILD)/replay: LDLIBS = -lz
$(BUILD)/rules: $(call objects_of,voting/rules.c)
$(BUILD)/statistics: $(call objects_of,statistics.d/*.c)
$(BUILD)/votes: $(call objects_of,voting/votes.c)

$(PROGRAMS:%=$(BUILD)/%): $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $(filter %.o,$^) $(BUILD)/libcore.a $(LDLIBS) -lm -o $@

-include $(wildcard $(BUILD)/bench/*/*.d)
