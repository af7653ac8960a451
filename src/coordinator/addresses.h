/* The places at which a node may be listening, one after another. libpq's own lookup would block.
 */
#ifndef GMSKETCH_ADDRESSES_H
#define GMSKETCH_ADDRESSES_H

#include "coordinator/server.h"

/* Values for the libpq options of the same names; empty where libpq's default applies. */
typedef struct Address
{
	const char *host;
	const char *hostaddr;
	const char *port;
} Address;

typedef enum AddressResult
{
	ADDRESS_FOUND,
	ADDRESS_PENDING,
	ADDRESS_UNKNOWN, /* this host could not be looked up; there may be others */
	ADDRESS_NONE_LEFT
} AddressResult;

typedef struct Addresses Addresses;

/* Both allocate in the current memory context; a lookup under way outlives that unless released. */
extern Addresses *addresses_list(const ServerOptions *server);
extern AddressResult addresses_next(Addresses *addresses, Address *address);
extern void addresses_release(Addresses *addresses);

#endif
