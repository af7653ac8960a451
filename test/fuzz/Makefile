# libFuzzer targets for the parsers. fuzz_NAME.dict, if it exists, lists a format's tokens.
#
#   make -C test/fuzz check                                   a short, seeded run of every fuzz_*.c
#   make -C test/fuzz check FUZZERS=sketch FUZZ_SECONDS=600   a long run of fuzz_sketch.c

BUILD ?= $(abspath ../../build/fuzz)
FUZZERS ?= $(sort $(basename $(wildcard fuzz_*.c)))
NAMES := $(addprefix fuzz_,$(FUZZERS:fuzz_%=%))
FUZZ_RUNS ?= 15000
LIMIT = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=$(FUZZ_RUNS))

CC = clang-22
CFLAGS ?= -O1 -g -fno-omit-frame-pointer
SANITIZE = -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

include ../core.mk

all: $(addprefix $(BUILD)/,$(NAMES))

check: $(addprefix run-,$(NAMES))

run-%: $(BUILD)/%
	$< $(LIMIT) $(addprefix -dict=,$(wildcard $*.dict)) -artifact_prefix=$<- -print_final_stats=1

$(BUILD)/fuzz_%: $(BUILD)/test/fuzz/fuzz_%.o $(BUILD)/libcore.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $^ -lm -o $@
