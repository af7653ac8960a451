#include "network.h"

#include "cell.h"
#include "core/memory.h"

/* No protocol needs nearly so many round trips to settle. */
#define MAX_EXCHANGES 10000

Network
network_create(const GmsProblem *problem, int site_count)
{
	Network network = {.site_count = site_count,
					   .sites = gms_alloc((size_t) site_count * sizeof(GmsSite *)),
					   .coordinator = gms_coordinator_create(problem, site_count),
					   .step_due = true};

	for (int site = 0; site < site_count; site++)
	{
		network.sites[site] = gms_site_create(problem);
		gms_coordinator_attach(network.coordinator, site);
		network_poll_site(&network, site);
	}
	network_settle(&network);
	return network;
}

void
network_destroy(Network *network)
{
	for (int site = 0; site < network->site_count; site++)
		gms_site_destroy(network->sites[site]);
	gms_free(network->sites);
	gms_coordinator_destroy(network->coordinator);
	gms_buffer_free(&network->message);
}

void
network_poll_site(Network *network, int site)
{
	GmsBuffer *message = &network->message;

	message->length = 0;
	gms_site_send(network->sites[site], message);
	if (message->length == 0)
		return;
	network->traffic.bytes_up += message->length;
	network->traffic.messages++;
	network->step_due = true;
	if (!gms_coordinator_receive(network->coordinator, site, message->data, message->length))
		fail("protocol error", "the coordinator refused a message");
}

static void
serve_site(Network *network, int site)
{
	GmsBuffer *message = &network->message;

	message->length = 0;
	gms_coordinator_send(network->coordinator, site, message);
	if (message->length == 0)
		return;
	network->traffic.bytes_down += message->length;
	network->traffic.messages++;
	network->step_due = true;
	if (!gms_site_receive(network->sites[site], message->data, message->length))
		fail("protocol error", "a site refused a message");
	network_poll_site(network, site);
}

void
network_settle(Network *network)
{
	for (int exchanges = 0; network->step_due; exchanges++)
	{
		if (exchanges == MAX_EXCHANGES)
			fail("protocol error", "the exchange does not end");
		network->step_due = false;
		network->answer = gms_coordinator_step(network->coordinator);
		for (int site = 0; site < network->site_count; site++)
			serve_site(network, site);
	}
}
