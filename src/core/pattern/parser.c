/* Reads a pattern's text. Letters are ASCII whatever the locale; any other byte above 127 is one
 * too. */
#include <string.h>

#include "core/memory.h"
#include "core/pattern/pattern.h"

static const char *const aggregate_names[] = {"count", "sum", "avg", "min", "max"};

typedef struct Parser
{
	const char *text;
	const char *at;
	GmsSyntax *syntax;
} Parser;

static bool
is_word_byte(char byte)
{
	return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
		   (byte >= '0' && byte <= '9') || byte == '_' || (unsigned char) byte > 127;
}

static void
skip_space(Parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n\f");
}

static bool
fail(Parser *parser, const char *error)
{
	skip_space(parser);
	parser->syntax->error = error;
	parser->syntax->error_place = (size_t) (parser->at - parser->text);
	return false;
}

static bool
take_symbol(Parser *parser, char symbol)
{
	skip_space(parser);
	if (*parser->at != symbol)
		return false;
	parser->at++;
	return true;
}

static bool
take_keyword(Parser *parser, const char *keyword)
{
	size_t length = 0;

	skip_space(parser);
	while (keyword[length] && (parser->at[length] | 0x20) == keyword[length])
		length++;
	if (keyword[length] || is_word_byte(parser->at[length]))
		return false;
	parser->at += length;
	return true;
}

/* Returns -1 if none comes next. */
static int
take_aggregate_name(Parser *parser)
{
	for (int aggregate = 0; aggregate <= GMS_AGGREGATE_MAX; aggregate++)
		if (take_keyword(parser, aggregate_names[aggregate]))
			return aggregate;
	return -1;
}

static char *
copy_text(const char *start, const char *end)
{
	return memcpy(gms_alloc((size_t) (end - start) + 1), start, (size_t) (end - start));
}

static bool
is_quote(char byte)
{
	return byte == '\'' || byte == '"';
}

/* A quote inside is written twice. */
static char *
take_quoted(Parser *parser)
{
	char quote = *parser->at;
	char *value = gms_alloc(strlen(parser->at));
	size_t length = 0;

	for (const char *at = parser->at + 1; *at; at++)
	{
		bool is_quote = *at == quote;

		at += is_quote;
		if (is_quote && *at != quote)
		{
			parser->at = at;
			return value;
		}
		value[length++] = *at;
	}
	gms_free(value);
	fail(parser, "this quote is never closed");
	return NULL;
}

static char *
take_name(Parser *parser, const char *error)
{
	const char *start;

	skip_space(parser);
	if (is_quote(*parser->at))
		return take_quoted(parser);
	start = parser->at;
	while (is_word_byte(*parser->at))
		parser->at++;
	if (parser->at > start)
		return copy_text(start, parser->at);
	fail(parser, error);
	return NULL;
}

/* Returns the number of types if there is none of this name. */
static int
find_type(const GmsSyntax *syntax, const char *name)
{
	int type = 0;

	while (type < syntax->pattern.type_count && strcmp(syntax->names[type], name) != 0)
		type++;
	return type;
}

static bool
parse_position(Parser *parser)
{
	GmsPattern *pattern = &parser->syntax->pattern;
	int position = pattern->length + 1;
	char *name;
	int type;

	parser->syntax->is_too_long = position > GMS_MAX_POSITIONS;
	if (parser->syntax->is_too_long)
		return fail(parser, "a sequence has at most 16 places");
	name = take_name(parser, "expected an event type");
	if (!name)
		return false;
	type = find_type(parser->syntax, name);
	if (type == pattern->type_count)
		parser->syntax->names[pattern->type_count++] = name;
	else
		gms_free(name);
	pattern->type[position] = (uint8_t) type;
	pattern->length = position;

	/* A+, A and A+, A+ both mean two or more, as A, A+ does. */
	if (position > 1 && pattern->type[position - 1] == type &&
		(pattern->repeated & GMS_BIT(position - 1)))
		pattern->repeated ^= GMS_BIT(position - 1) | GMS_BIT(position);
	if (take_symbol(parser, '+'))
		pattern->repeated |= GMS_BIT(position);
	return true;
}

static bool
parse_sequence(Parser *parser)
{
	if (!take_keyword(parser, "seq"))
		return fail(parser, "expected SEQ");
	if (!take_symbol(parser, '('))
		return fail(parser, "expected \"(\"");
	do
		if (!parse_position(parser))
			return false;
	while (take_symbol(parser, ','));
	return take_symbol(parser, ')') || fail(parser, "expected \",\" or \")\"");
}

/* In "WITHIN 1 min MIN(A.x)", only the second MIN is followed by a parenthesis. */
static bool
is_at_aggregate(const Parser *parser)
{
	Parser ahead = *parser;
	int aggregate = take_aggregate_name(&ahead);

	return aggregate >= 0 && (aggregate != GMS_AGGREGATE_MIN || take_symbol(&ahead, '('));
}

static bool
parse_interval(Parser *parser)
{
	GmsSyntax *syntax = parser->syntax;
	const char *start;
	const char *end;

	(void) take_keyword(parser, "interval");
	skip_space(parser);
	start = end = parser->at;
	syntax->interval_place = (size_t) (start - parser->text);
	if (is_quote(*start))
		return (syntax->interval = take_quoted(parser)) != NULL;
	while (*parser->at && !is_at_aggregate(parser))
	{
		parser->at += strcspn(parser->at, " \t\r\n\f");
		end = parser->at;
		skip_space(parser);
	}
	syntax->interval = copy_text(start, end);
	return end > start || fail(parser, "expected an interval");
}

static bool
parse_measure(Parser *parser)
{
	GmsSyntax *syntax = parser->syntax;
	const char *start;
	char *name;

	if (!take_symbol(parser, '('))
		return fail(parser, "expected \"(\"");
	start = parser->at;
	name = take_name(parser, "expected an event type");
	if (!name)
		return false;
	syntax->pattern.measured_type = find_type(syntax, name);
	gms_free(name);
	if (syntax->pattern.measured_type == syntax->pattern.type_count)
	{
		parser->at = start;
		return fail(parser, "expected one of the sequence's types");
	}
	if (!take_symbol(parser, '.'))
		return fail(parser, "expected \".\" and a column");

	skip_space(parser);
	start = parser->at;
	if (*start == '\'' || (*start >= '0' && *start <= '9'))
		return fail(parser, "expected a column");
	name = take_name(parser, "expected a column");
	if (!name)
		return false;
	gms_free(name);
	syntax->column = copy_text(start, parser->at);
	return take_symbol(parser, ')') || fail(parser, "expected \")\"");
}

bool
gms_pattern_parse(const char *text, GmsSyntax *syntax)
{
	Parser parser = {text, text, syntax};
	int aggregate;

	*syntax = (GmsSyntax){0};
	if (!parse_sequence(&parser) || (take_keyword(&parser, "within") && !parse_interval(&parser)))
		return false;
	aggregate = take_aggregate_name(&parser);
	if (aggregate < 0)
		return fail(&parser, syntax->interval ? "expected COUNT, SUM, AVG, MIN or MAX"
											  : "expected WITHIN, COUNT, SUM, AVG, MIN or MAX");
	syntax->pattern.aggregate = (GmsAggregate) aggregate;
	if (aggregate != GMS_AGGREGATE_COUNT && !parse_measure(&parser))
		return false;

	/* An event that is in some match is also in one that repeats nothing. */
	if (gms_pattern_seeks_extreme(&syntax->pattern))
		syntax->pattern.repeated = 0;
	return take_symbol(&parser, '\0') || fail(&parser, "expected the end of the pattern");
}

void
gms_syntax_free(GmsSyntax *syntax)
{
	for (int type = 0; type < syntax->pattern.type_count; type++)
		gms_free(syntax->names[type]);
	gms_free(syntax->interval);
	gms_free(syntax->column);
}

bool
gms_pattern_is_bare_name(const char *name)
{
	const char *at = name;

	while (is_word_byte(*at))
		at++;
	return at > name && *at == '\0';
}
