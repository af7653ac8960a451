#include "core/thinning.h"

/* A second, half a minute, a quarter of an hour, and six hours. */
static const uint64_t period_seconds[GMS_RINGS] = {1, 30, 900, 21600};

int
gms_thinning_slots(uint64_t old, uint64_t next, int *slots)
{
	int count = 0;

	for (int ring = 0; ring < GMS_RINGS; ring++)
	{
		uint64_t period = old / period_seconds[ring];

		if (period != next / period_seconds[ring])
			slots[count++] = 1 + ring * GMS_RING_SLOTS + (int) (period % GMS_RING_SLOTS);
	}
	return count;
}
