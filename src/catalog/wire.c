#include "catalog/wire.h"

#include "mb/pg_wchar.h"

#define LONGEST_RUN 254

const char *
state_name(SummaryState state)
{
	static const char *const names[] = {"ready", "building", "broken", "unreachable", "paused"};

	return names[state];
}

void
wire_check_version(uint64 version)
{
	if (version != WIRE_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the coordinator speaks gmsketch wire version " UINT64_FORMAT
					   ", but the node speaks version %d",
					   version, WIRE_VERSION),
				errhint("Install the same release of gmsketch at both ends."));
}

void
wire_report_malformed(void)
{
	ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("malformed gmsketch message"));
}

void
wire_check_finished(const GmsReader *reader)
{
	if (!gms_finished(reader))
		wire_report_malformed();
}

bool
wire_buffers_equal(const GmsBuffer *left, const GmsBuffer *right)
{
	return left->length == right->length &&
		   (left->length == 0 || memcmp(left->data, right->data, left->length) == 0);
}

void
wire_put_message(GmsBuffer *packet, uint64 tag, const GmsBuffer *body)
{
	gms_put_varint(packet, tag);
	gms_put_varint(packet, body->length);
	gms_put_bytes(packet, body->data, body->length);
}

bool
wire_next_message(GmsReader *packet, uint64 *tag, GmsReader *body)
{
	size_t length;
	const uint8 *bytes;

	if (gms_remaining(packet) == 0)
		return false;
	*tag = gms_get_varint(packet);
	length = gms_get_varint(packet);
	bytes = gms_get_bytes(packet, length);
	if (packet->failed)
		wire_report_malformed();
	*body = gms_reader(bytes, length);
	return true;
}

void
wire_put_text(GmsBuffer *out, const char *text)
{
	const char *utf8 = text ? pg_server_to_any(text, (int) strlen(text), PG_UTF8) : "";
	size_t length = strlen(utf8);

	gms_put_varint(out, text ? length + 1 : 0);
	gms_put_bytes(out, utf8, length);
}

char *
wire_get_text(GmsReader *in)
{
	size_t size = gms_get_varint(in);
	const char *bytes = size > 0 ? (const char *) gms_get_bytes(in, size - 1) : NULL;

	if (!bytes)
		return NULL;
	if (memchr(bytes, '\0', size - 1))
		wire_report_malformed();
	return pg_any_to_server(pnstrdup(bytes, size - 1), (int) size - 1, PG_UTF8);
}

char *
wire_get_required_text(GmsReader *in)
{
	char *text = wire_get_text(in);

	if (!text)
		wire_report_malformed();
	return text;
}

void
wire_put_shape(GmsBuffer *out, GmsShape shape)
{
	gms_put_varint(out, shape.depth);
	gms_put_varint(out, shape.width);
}

GmsShape
wire_get_shape(GmsReader *in)
{
	GmsShape shape = {0};

	shape.depth = (int) gms_get_bounded(in, GMS_MAX_DEPTH);
	shape.width = (int) gms_get_bounded(in, GMS_MAX_WIDTH);
	if (!gms_shape_is_valid(shape))
		wire_report_malformed();
	return shape;
}

/* Each run is its length plus one, then its bytes. A zero follows all but the longest and the last.
 */
void
wire_stuff(GmsBuffer *out, const GmsBuffer *packet)
{
	for (size_t at = 0; packet->length > 0 && at <= packet->length;)
	{
		size_t run = strnlen((char *) packet->data + at, Min(packet->length - at, LONGEST_RUN));

		gms_put_byte(out, (uint8) (run + 1));
		gms_put_bytes(out, packet->data + at, run);
		at += run + (run < LONGEST_RUN);
	}
}

GmsBuffer
wire_unstuff(const char *payload)
{
	GmsReader in = gms_reader(payload, strlen(payload));
	GmsBuffer packet = {0};

	while (gms_remaining(&in) > 0)
	{
		size_t run = gms_get_byte(&in) - 1;
		const uint8 *bytes = gms_get_bytes(&in, run);

		if (in.failed)
			wire_report_malformed();
		gms_put_bytes(&packet, bytes, run);
		if (run < LONGEST_RUN && gms_remaining(&in) > 0)
			gms_put_byte(&packet, 0);
	}
	return packet;
}

void
wire_put_status(GmsBuffer *out, const SummaryStatus *status)
{
	gms_put_varint(out, status->state);
	gms_put_varint(out, status->percent);
	wire_put_text(out, status->family);
	wire_put_text(out, status->problem);
	gms_put_varint(out, status->lacks_table);
	subtree_status_put(out, &status->subtree);
}

SummaryStatus
wire_get_status(GmsReader *in)
{
	SummaryStatus status;

	status.state = (SummaryState) gms_get_bounded(in, STATE_UNREACHABLE);
	status.percent = (int) gms_get_bounded(in, 100);
	status.family = wire_get_text(in);
	status.problem = wire_get_text(in);
	status.lacks_table = gms_get_bounded(in, 1);
	status.subtree = subtree_status_get(in);
	return status;
}
