# The core's unit and property tests. Needs no PostgreSQL.
#
#   make -C test/unit check                 every test_*.c
#   make -C test/unit check TESTS=vector    test_vector.c alone
#   make -C test/unit check SANITIZE= BUILD=/tmp/fast    without sanitizers, for long runs

BUILD ?= $(abspath ../../build/unit)
TESTS ?= $(sort $(basename $(wildcard test_*.c)))
NAMES := $(addprefix test_,$(TESTS:test_%=%))

include ../core.mk

all: $(addprefix $(BUILD)/,$(NAMES))

check: $(addprefix run-,$(NAMES))

run-%: $(BUILD)/%
	$<

$(BUILD)/test_%: $(BUILD)/test/unit/test_%.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) $^ -lcmocka -lm -o $@
