EXTENSION = gmsketch
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" gmsketch.control)
PG_CONFIG ?= pg_config

MODULE_big = gmsketch
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c)))
DATA_built = gmsketch--$(EXTVERSION).sql

# The install script, one file per topic; a folder comes after those that it uses.
SQL_TOPICS = src/gmsketch.sql \
	$(foreach folder,type catalog capture node coordinator,$(sort $(wildcard src/$(folder)/*.sql)))

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=gmsketch --encoding=UTF8
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=gmsketch

PG_CPPFLAGS = -Isrc -I$(libpq_srcdir) -DGMSKETCH_VERSION='"$(EXTVERSION)"'
# Both ends of a protocol must round alike, so no fused multiply-add.
PG_CFLAGS = -std=gnu23 -Wall -Wextra -Wno-unused-parameter -Wno-declaration-after-statement \
	-ffp-contract=off -fno-semantic-interposition
SHLIB_LINK = $(libpq) -lm -Wl,--version-script=src/exports.map
EXTRA_CLEAN = build

# The JIT gains nothing from bitcode of this library, and building it would need clang.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# conda-forge's server comes without the compiler that built it, and ours may not know all its flags.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif

# Any header may matter, but the protocols' own are seen only by the core.
$(OBJS): $(filter-out src/core/protocol/%,$(wildcard src/*.h src/*/*.h src/*/*/*.h)) \
	src/core/protocol/protocol.h
$(filter src/core/%,$(OBJS)): $(wildcard src/core/protocol/*.h)

$(DATA_built): $(SQL_TOPICS)
	cat $^ > $@

# The source archive, as PGXN takes it. It holds the last commit, not the working tree.
.PHONY: dist
dist:
	git archive --format=zip --prefix=gmsketch-$(EXTVERSION)/ --output=gmsketch-$(EXTVERSION).zip HEAD
