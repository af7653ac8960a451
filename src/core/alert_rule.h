/* When an alert fires, and when it stops. */
#ifndef GMS_ALERT_RULE_H
#define GMS_ALERT_RULE_H

#define GMS_ALERT_THRESHOLDS 2

/* It fires outside [below, above], and stops `margin` inside. An unused end is infinite. */
typedef struct GmsAlertRule
{
	double below;
	double above;
	double margin;
} GmsAlertRule;

extern bool gms_alert_fires(const GmsAlertRule *rule, bool is_firing, double value);

/* Is there a value at which it stops? */
extern bool gms_alert_can_stop(const GmsAlertRule *rule);

/* Writes the finite values at which its state would next change, and returns how many. */
extern int gms_alert_thresholds(const GmsAlertRule *rule, bool is_firing, double *thresholds);

#endif
