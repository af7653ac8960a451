# The simulations of votes and rule sets: the core, with no server.
ROOT = ../..
BUILD ?= $(ROOT)/build/voting
SOURCES = $(wildcard $(ROOT)/src/core/voting/*.c) $(ROOT)/src/core/bytes.c \
	$(ROOT)/test/support/heap_memory.c $(ROOT)/test/support/voting_tree.c
HEADERS = $(wildcard $(ROOT)/src/core/*.h $(ROOT)/src/core/voting/*.h $(ROOT)/test/support/*.h)
CFLAGS ?= -O2 -g -flto

$(BUILD)/%: %.c $(SOURCES) $(HEADERS)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -Wall -Wextra -Werror -Wno-unused-parameter -I$(ROOT)/src \
		-I$(ROOT)/test/support -o $@ $< $(SOURCES) -lm
