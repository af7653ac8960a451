-- Read and written in this order by catalog/poll.c and node/seat_row.c. The next file guards
-- these tables along with the others.
CREATE TABLE gmsketch.poll_definition (
	name text COLLATE "C" PRIMARY KEY,
	id bigint NOT NULL,
	owner regrole NOT NULL,
	relation text NOT NULL,
	predicate text,
	basket text,
	item text,
	family text,
	settings text[] NOT NULL,
	quorum float8 NOT NULL,
	min_confidence float8 NOT NULL
);
SELECT pg_catalog.pg_extension_config_dump('gmsketch.poll_definition', '');

CREATE TABLE gmsketch.seat (
	poll bigint PRIMARY KEY,
	summary bigint NOT NULL,
	author oid NOT NULL,
	inherited boolean NOT NULL,
	session bigint NOT NULL,
	terms bytea NOT NULL,
	standing int NOT NULL,
	problem text,
	messages bigint NOT NULL,
	outcome bytea NOT NULL
);

