#include "core/alert_rule.h"

#include <math.h>

typedef struct QuietRange
{
	double low;
	double high;
} QuietRange;

static QuietRange
quiet_range(const GmsAlertRule *rule, bool is_firing)
{
	double margin = is_firing ? rule->margin : 0;

	return (QuietRange){rule->below + margin, rule->above - margin};
}

bool
gms_alert_fires(const GmsAlertRule *rule, bool is_firing, double value)
{
	QuietRange quiet = quiet_range(rule, is_firing);

	return value < quiet.low || value > quiet.high;
}

bool
gms_alert_can_stop(const GmsAlertRule *rule)
{
	QuietRange quiet = quiet_range(rule, true);

	return quiet.low <= quiet.high;
}

int
gms_alert_thresholds(const GmsAlertRule *rule, bool is_firing, double *thresholds)
{
	QuietRange quiet = quiet_range(rule, is_firing);
	int count = 0;

	if (isfinite(quiet.low))
		thresholds[count++] = quiet.low;
	if (isfinite(quiet.high))
		thresholds[count++] = quiet.high;
	return count;
}
