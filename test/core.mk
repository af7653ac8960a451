# Builds the core and test/support into $(BUILD)/libcore.a, under AddressSanitizer and UBSan.

ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)

SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
CFLAGS ?= -O2 -g -fno-omit-frame-pointer
ALL_CFLAGS = -std=gnu23 -Wall -Wextra -Werror -Wno-unused-parameter -ffp-contract=off \
	-I$(ROOT)/src -I$(ROOT)/test -I$(ROOT)/test/support $(SANITIZE) $(CFLAGS)

SOURCES := $(wildcard $(addprefix $(ROOT)/,src/core/*.c src/core/*/*.c test/support/*.c))
OBJECTS := $(SOURCES:$(ROOT)/%.c=$(BUILD)/%.o)

.DEFAULT_GOAL := all
.PHONY: all check clean
.SECONDARY:

$(BUILD)/libcore.a: $(OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: $(ROOT)/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/test/*/*.d)
