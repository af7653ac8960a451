-- The tables are written only through catalog/store.c, which reads and writes columns in this order.

-- Definitions: what users asked of this coordinator. These alone are dumped.
CREATE TABLE gmsketch.node_definition (
	name text COLLATE "C" PRIMARY KEY,
	id bigint NOT NULL,
	server text NOT NULL,
	identity text NOT NULL,
	borrower regrole,
	was_relay boolean NOT NULL DEFAULT false
);

CREATE TABLE gmsketch.stream_definition (
	name text COLLATE "C" PRIMARY KEY,
	id bigint NOT NULL,
	owner regrole NOT NULL,
	relation text NOT NULL,
	key text NOT NULL,
	filter text,
	weight text,
	settings text[] NOT NULL,
	depth int NOT NULL,
	width int NOT NULL,
	seed bigint NOT NULL,
	generation bigint NOT NULL,
	family text NOT NULL,
	all_nodes boolean NOT NULL,
	nodes text[] NOT NULL,
	paused boolean NOT NULL,
	sharded_table regclass,
	ranges boolean NOT NULL DEFAULT false,
	time_column text,
	window_microseconds bigint NOT NULL,
	pattern text[] NOT NULL
);

CREATE TABLE gmsketch.monitor_definition (
	name text COLLATE "C" PRIMARY KEY,
	id bigint NOT NULL,
	owner regrole NOT NULL,
	kind text NOT NULL,
	streams text[] NOT NULL,
	tolerance float8,
	protocol text NOT NULL,
	low text,
	low_type text,
	high text,
	high_type text
);

CREATE TABLE gmsketch.alert_definition (
	name text COLLATE "C" PRIMARY KEY,
	id bigint NOT NULL,
	monitor text NOT NULL,
	above float8,
	below float8,
	margin float8 NOT NULL,
	notify_estimate boolean NOT NULL,
	created timestamptz NOT NULL
);

SELECT pg_catalog.pg_extension_config_dump('gmsketch.node_definition', '');
SELECT pg_catalog.pg_extension_config_dump('gmsketch.stream_definition', '');
SELECT pg_catalog.pg_extension_config_dump('gmsketch.monitor_definition', '');
SELECT pg_catalog.pg_extension_config_dump('gmsketch.alert_definition', '');

-- What the coordinator's worker has learnt. It is their only writer. A row about one node has as
-- its id that of its stream or monitor, xor that of the node.
CREATE TABLE gmsketch.answer (
	monitor bigint PRIMARY KEY,
	estimate float8,
	low float8,
	high float8,
	as_of timestamptz,
	nodes_current int NOT NULL,
	nodes_total int NOT NULL,
	state text NOT NULL
);

CREATE TABLE gmsketch.stream_state (
	id bigint PRIMARY KEY,
	generation bigint NOT NULL,
	state text NOT NULL,
	percent int NOT NULL,
	last_error text
);

CREATE TABLE gmsketch.pin_set (
	stream bigint PRIMARY KEY,
	pins bytea NOT NULL,
	next_pins bytea NOT NULL
);

CREATE TABLE gmsketch.contribution (
	id bigint PRIMARY KEY,
	as_of timestamptz NOT NULL,
	counters bytea NOT NULL
);
ALTER TABLE gmsketch.contribution ALTER counters SET STORAGE EXTERNAL;

CREATE TABLE gmsketch.alert_state (
	alert bigint PRIMARY KEY,
	changes bigint NOT NULL,
	announced bigint NOT NULL
);

-- In these two, an alert or monitor has a fixed number of slots. An id is its id xor the slot.
CREATE TABLE gmsketch.alert_change (
	id bigint PRIMARY KEY,
	number bigint NOT NULL,
	at timestamptz NOT NULL,
	estimate float8 NOT NULL
);

CREATE TABLE gmsketch.history_point (
	id bigint PRIMARY KEY,
	at timestamptz NOT NULL,
	estimate float8,
	low float8,
	high float8
);

-- What this database counts as a node, and for whom.
CREATE TABLE gmsketch.summary (
	id bigint PRIMARY KEY,
	author oid NOT NULL,
	spec bytea NOT NULL,
	relid oid NOT NULL,
	other_shards oid[] NOT NULL,
	confirmed boolean NOT NULL,
	column_names text[] NOT NULL,
	column_numbers oid[] NOT NULL,
	function_owners oid[] NOT NULL,
	edges bytea NOT NULL
);

CREATE TABLE gmsketch.claim (
	coordinator bigint NOT NULL,
	link bigint NOT NULL,
	summary bigint NOT NULL
);

-- The last known counts of a relay's node that is out of reach, for one coordinator.
CREATE TABLE gmsketch.relayed_shares (
	id bigint PRIMARY KEY,
	node bigint NOT NULL,
	shares bytea NOT NULL
);
ALTER TABLE gmsketch.relayed_shares ALTER shares SET STORAGE EXTERNAL;

CREATE TABLE gmsketch.checkpoint (
	summary bigint NOT NULL,
	leaf oid NOT NULL,
	records bytea NOT NULL
);
ALTER TABLE gmsketch.checkpoint ALTER records SET STORAGE EXTERNAL;

-- The change log. Its segments are truncated, never deleted from, so they need no vacuum.
CREATE TABLE gmsketch.change_log_0 (records bytea NOT NULL)
	WITH (autovacuum_enabled = off, vacuum_truncate = off);
ALTER TABLE gmsketch.change_log_0 ALTER records SET STORAGE PLAIN;
CREATE TABLE gmsketch.change_log_1 (LIKE gmsketch.change_log_0 INCLUDING STORAGE)
	WITH (autovacuum_enabled = off, vacuum_truncate = off);
CREATE TABLE gmsketch.change_log_2 (LIKE gmsketch.change_log_0 INCLUDING STORAGE)
	WITH (autovacuum_enabled = off, vacuum_truncate = off);
CREATE TABLE gmsketch.change_log_3 (LIKE gmsketch.change_log_0 INCLUDING STORAGE)
	WITH (autovacuum_enabled = off, vacuum_truncate = off);

-- Whatever empties users' unlogged tables empties this one.
CREATE UNLOGGED TABLE gmsketch.crash_witness (token bigint NOT NULL);

CREATE FUNCTION gmsketch.protect_table() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_protect_table';
COMMENT ON FUNCTION gmsketch.protect_table() IS 'internal: guards gmsketch''s own tables';

DO $$
DECLARE
	relation regclass;
	holder text;
BEGIN
	FOR relation IN
		SELECT objid FROM pg_depend JOIN pg_class ON objid = pg_class.oid
		WHERE classid = 'pg_class'::regclass AND deptype = 'e' AND relkind = 'r'
			AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gmsketch')
	LOOP
		EXECUTE format('CREATE TRIGGER protect BEFORE INSERT OR UPDATE OR DELETE ON %s
			FOR EACH ROW EXECUTE FUNCTION gmsketch.protect_table()', relation);
		EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER protect, REPLICA IDENTITY NOTHING',
			relation);
		EXECUTE format('COMMENT ON TABLE %s IS %L', relation, 'internal to gmsketch');
		-- pg_read_all_data does not see past row-level security, so it must not see the counts.
		IF relation::text NOT LIKE '%definition' THEN
			EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', relation);
		END IF;
		-- ALTER DEFAULT PRIVILEGES was not meant for these.
		FOR holder IN
			SELECT DISTINCT coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC')
			FROM pg_class, aclexplode(relacl) AS acl
			WHERE oid = relation AND acl.grantee <> relowner
		LOOP
			EXECUTE format('REVOKE ALL ON %s FROM %s', relation, holder);
		END LOOP;
	END LOOP;
END
$$;

CREATE FOREIGN DATA WRAPPER gmsketch;
COMMENT ON FOREIGN DATA WRAPPER gmsketch IS 'holds the connection options of gmsketch''s nodes';

