#include "coordinator/addresses.h"

#include <netdb.h>

#include "utils/memutils.h"

/* Another thread writes to this while the lookup runs. */
typedef struct Lookup
{
	struct gaicb request;
	struct addrinfo hints;
	char host[FLEXIBLE_ARRAY_MEMBER];
} Lookup;

struct Addresses
{
	List *hosts;
	List *hostaddrs;
	List *ports;
	int next_host;
	Lookup *lookup;
	List *resolved; /* the addresses of the host before next_host that are still to be tried */
};

static List *
split_at_commas(const char *text)
{
	char *rest = pstrdup(text ? text : "");
	List *parts = NIL;

	while (rest)
		parts = lappend(parts, strsep(&rest, ","));
	return parts;
}

Addresses *
addresses_list(const ServerOptions *server)
{
	Addresses *addresses = palloc0(sizeof *addresses);

	addresses->hosts = split_at_commas(server_option(server, "host"));
	addresses->hostaddrs = split_at_commas(server_option(server, "hostaddr"));
	addresses->ports = split_at_commas(server_option(server, "port"));
	return addresses;
}

static const char *
part(const List *parts, int number)
{
	return number < list_length(parts) ? list_nth(parts, number) : "";
}

static Address
written_address(const Addresses *addresses, int number)
{
	return (Address){part(addresses->hosts, number), part(addresses->hostaddrs, number),
					 part(addresses->ports, list_length(addresses->ports) > 1 ? number : 0)};
}

static bool
needs_lookup(Address address)
{
	return address.hostaddr[0] == '\0' && address.host[0] != '\0' && !strchr("/@", address.host[0]);
}

static Lookup *
start_lookup(const char *host)
{
	Lookup *lookup = MemoryContextAllocZero(TopMemoryContext, sizeof *lookup + strlen(host) + 1);
	struct gaicb *request = &lookup->request;

	memcpy(lookup->host, host, strlen(host));
	lookup->hints.ai_socktype = SOCK_STREAM;
	request->ar_name = lookup->host;
	request->ar_request = &lookup->hints;
	if (getaddrinfo_a(GAI_NOWAIT, &request, 1, NULL) != 0)
	{
		pfree(lookup);
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("could not start to look up host \"%s\"", host));
	}
	return lookup;
}

/* A lookup that cannot be cancelled keeps its few bytes. */
void
addresses_release(Addresses *addresses)
{
	Lookup *lookup = addresses->lookup;

	addresses->lookup = NULL;
	if (!lookup || gai_cancel(&lookup->request) == EAI_NOTCANCELED)
		return;
	if (lookup->request.ar_result)
		freeaddrinfo(lookup->request.ar_result);
	pfree(lookup);
}

static void
finish_lookup(Addresses *addresses)
{
	for (const struct addrinfo *found = addresses->lookup->request.ar_result; found;
		 found = found->ai_next)
	{
		char numeric[NI_MAXHOST];

		if (getnameinfo(found->ai_addr, found->ai_addrlen, numeric, sizeof numeric, NULL, 0,
						NI_NUMERICHOST) == 0)
			addresses->resolved = lappend(addresses->resolved, pstrdup(numeric));
	}
	addresses_release(addresses);
}

AddressResult
addresses_next(Addresses *addresses, Address *address)
{
	if (!addresses->lookup && addresses->resolved == NIL)
	{
		if (addresses->next_host ==
			Max(list_length(addresses->hosts), list_length(addresses->hostaddrs)))
			return ADDRESS_NONE_LEFT;
		*address = written_address(addresses, addresses->next_host++);
		if (!needs_lookup(*address))
			return ADDRESS_FOUND;
		addresses->lookup = start_lookup(address->host);
	}

	*address = written_address(addresses, addresses->next_host - 1);
	if (addresses->lookup)
	{
		if (gai_error(&addresses->lookup->request) == EAI_INPROGRESS)
			return ADDRESS_PENDING;
		finish_lookup(addresses);
	}
	if (addresses->resolved == NIL)
		return ADDRESS_UNKNOWN;
	address->hostaddr = linitial(addresses->resolved);
	addresses->resolved = list_delete_first(addresses->resolved);
	return ADDRESS_FOUND;
}
