# The core's unit and property tests, under AddressSanitizer and UBSan. Needs no PostgreSQL.
#
#   make -C test/unit check                 every test_*.c
#   make -C test/unit check TESTS=vector    test_vector.c alone
#   make -C test/unit check SANITIZE= BUILD=/tmp/fast    without sanitizers, for long runs

ROOT := $(abspath ../..)
BUILD ?= $(ROOT)/build/unit
TESTS ?= $(sort $(basename $(wildcard test_*.c)))

SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
CFLAGS ?= -O2 -g -fno-omit-frame-pointer
ALL_CFLAGS = -std=gnu11 -Wall -Wextra -Werror -Wno-unused-parameter -ffp-contract=off \
	-I$(ROOT)/src -I$(ROOT)/test -I$(ROOT)/test/support $(SANITIZE) $(CFLAGS)

SOURCES := $(wildcard $(addprefix $(ROOT)/,src/core/*.c src/core/*/*.c test/support/*.c))
OBJECTS := $(SOURCES:$(ROOT)/%.c=$(BUILD)/%.o)
NAMES := $(addprefix test_,$(TESTS:test_%=%))

.PHONY: all check clean
.SECONDARY:

all: $(addprefix $(BUILD)/,$(NAMES))

check: $(addprefix run-,$(NAMES))

run-%: $(BUILD)/%
	$<

$(BUILD)/test_%: $(BUILD)/test/unit/test_%.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $^ -lcmocka -lm -o $@

$(BUILD)/libcore.a: $(OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: $(ROOT)/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(NAMES:%=$(BUILD)/test/unit/%.d)
