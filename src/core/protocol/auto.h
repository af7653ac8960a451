/* The default protocol, projection and residue. docs/protocol-auto.md explains it. */
#ifndef GMS_AUTO_H
#define GMS_AUTO_H

#include "core/protocol/method.h"

extern const GmsSiteMethods gms_auto_site;
extern const GmsCoordinatorMethods gms_auto_coordinator;
extern const GmsSiteMethods gms_auto_linear_site;
extern const GmsCoordinatorMethods gms_auto_linear_coordinator;

#endif
