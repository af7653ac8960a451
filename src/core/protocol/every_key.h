/*
 * The baseline with no tolerance: a site sends every change as soon as it may.
 *
 * Up: for a join, a bit for each input that follows; then the drifts.
 */
#ifndef GMS_EVERY_KEY_H
#define GMS_EVERY_KEY_H

#include "core/protocol/method.h"

extern const GmsSiteMethods gms_every_key_site;
extern const GmsCoordinatorMethods gms_every_key_coordinator;

#endif
