/*
 * What the two ends of a pattern say. The coordinator sends a site one message of commands at a
 * time, and waits for its reply. In between, the site reports changes as they come.
 */
#ifndef GMS_MESSAGES_H
#define GMS_MESSAGES_H

#include "core/pattern/gaps.h"
#include "core/protocol/method.h"

/* A site's message is a byte of these flags, and then the sections in their order. */
typedef enum GmsReportFlag
{
	GMS_REPORT_REPLY = 1,	   /* the last commands have been carried out */
	GMS_REPORT_MORE = 2,	   /* but the reply goes on after one more GMS_COMMAND_PROCEED */
	GMS_REPORT_OFFER = 4,	   /* many events await GMS_COMMAND_PROCEED, in case the plan changes */
	GMS_REPORT_RATES = 8,	   /* since the last: the events of each type, batches, bytes */
	GMS_REPORT_EVENTS = 16,	   /* changes to the events that are sent */
	GMS_REPORT_LISTED = 32,	   /* the events of the gaps that have just been listed */
	GMS_REPORT_SUMMARIES = 64, /* to the end: the step in gap number, then each entry */
	GMS_REPORT_FLAGS = 128
} GmsReportFlag;

/* A command is a varint: its kind in the low bits, and an argument. */
typedef enum GmsCommand
{
	GMS_COMMAND_SUMMARIZE, /* a gap of this length from the cursor on; 0 for all the rest of time */
	GMS_COMMAND_LIST,	   /* likewise */
	GMS_COMMAND_SKIP,	   /* moves the cursor on by this much */
	GMS_COMMAND_OTHER	   /* the argument is one of the following */
} GmsCommand;

#define GMS_COMMAND_BITS 2

typedef enum GmsOtherCommand
{
	GMS_COMMAND_PROCEED,
	GMS_COMMAND_PLAN,	/* how many epochs follow; each is a start and the types to keep */
	GMS_COMMAND_REWIND, /* how far */
	GMS_COMMAND_KEY,	/* eight bytes */
	GMS_COMMAND_PART	/* its first and last position */
} GmsOtherCommand;

/* Where the next gap is. Both ends move it alike; zeroed at first. */
typedef struct GmsCursor
{
	uint64_t key;
	GmsPart part;
	int64_t time;
} GmsCursor;

#define GMS_MAX_EPOCHS 1024

/* A site adds its rates to a message once they stand for this many bytes. */
#define GMS_RATES_BYTES 2048

extern const GmsSiteMethods gms_pattern_site;

#endif
