# The replay program: the core, with no server.
ROOT = ../..
BUILD ?= $(ROOT)/build/replay
SOURCES = $(wildcard *.c $(ROOT)/src/core/*.c $(ROOT)/src/core/protocol/*.c) \
	$(ROOT)/test/support/heap_memory.c
HEADERS = $(wildcard *.h $(ROOT)/src/core/*.h $(ROOT)/src/core/protocol/*.h)
OBJECTS = $(addprefix $(BUILD)/,$(notdir $(SOURCES:.c=.o)))
CFLAGS ?= -O2 -g

vpath %.c $(sort $(dir $(SOURCES)))

$(BUILD)/replay: $(OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ -lz -lm

$(BUILD)/%.o: %.c $(HEADERS)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -Wall -Wextra -Werror -Wno-unused-parameter -ffp-contract=off \
		-I$(ROOT)/src -c -o $@ $<
