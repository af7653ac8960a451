/* The key that an SQL function takes as an argument of type "any". */
#ifndef GMSKETCH_KEY_ARGUMENT_H
#define GMSKETCH_KEY_ARGUMENT_H

#include "postgres.h"

#include "fmgr.h"

#include "type/key.h"

/*
 * Finds the argument's type from `expression`, the argument as written if that is known, or else
 * from its value. Returns NULL for an anonymous row that neither describes. A `wanted_family` makes
 * a probe.
 */
extern KeyHasher *key_argument_hasher(FunctionCallInfo fcinfo, int argument, Node *expression,
									  int64 seed, const char *wanted_family);

#endif
