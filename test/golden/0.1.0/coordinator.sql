--
-- PostgreSQL database dump
--


-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: gmsketch; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA gmsketch;


ALTER SCHEMA gmsketch OWNER TO postgres;

--
-- Name: gmsketch; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS gmsketch WITH SCHEMA gmsketch;


--
-- Name: EXTENSION gmsketch; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION gmsketch IS 'live join, self-join and range estimates over many databases';


--
-- Name: mood; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.mood AS ENUM (
    'fine',
    'poor'
);


ALTER TYPE public.mood OWNER TO postgres;

--
-- Name: CAST (bytea AS gmsketch.sketch); Type: CAST; Schema: -; Owner: -
--

CREATE CAST (bytea AS gmsketch.sketch) WITHOUT FUNCTION;


--
-- Name: CAST (gmsketch.sketch AS bytea); Type: CAST; Schema: -; Owner: -
--

CREATE CAST (gmsketch.sketch AS bytea) WITHOUT FUNCTION;


--
-- Name: change_rows(timestamp with time zone); Type: PROCEDURE; Schema: public; Owner: postgres
--

CREATE PROCEDURE public.change_rows(IN placed timestamp with time zone DEFAULT now())
    LANGUAGE sql
    AS $$
	INSERT INTO public.orders SELECT 60 / n, n % 7, placed FROM generate_series(1, 40) n;
	INSERT INTO public.clicks SELECT 30 / n FROM generate_series(1, 40) n;
	UPDATE public.clicks SET user_id = 5 WHERE user_id = 6;
	DELETE FROM public.orders WHERE user_id = 60;
$$;


ALTER PROCEDURE public.change_rows(IN placed timestamp with time zone) OWNER TO postgres;

--
-- Name: is_near(text, double precision); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.is_near(monitor text, truth double precision) RETURNS boolean
    LANGUAGE sql
    AS $$
	SELECT state = 'ready' AND abs(estimate - truth) <= (tolerance + 0.01) * truth
	FROM gmsketch.monitors WHERE name = monitor
$$;


ALTER FUNCTION public.is_near(monitor text, truth double precision) OWNER TO postgres;

--
-- Name: sketch_of(text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.sketch_of(arguments text, OUT sketch gmsketch.sketch) RETURNS gmsketch.sketch
    LANGUAGE plpgsql
    AS $$
BEGIN
	EXECUTE format('SELECT sketch_agg(%s) FROM generate_series(1, 40) n', arguments) INTO sketch;
END
$$;


ALTER FUNCTION public.sketch_of(arguments text, OUT sketch gmsketch.sketch) OWNER TO postgres;

--
-- Name: gmsketch_shop; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER gmsketch_shop FOREIGN DATA WRAPPER gmsketch OPTIONS (
    dbname '@database@',
    host '@host@',
    port '@port@'
);


ALTER SERVER gmsketch_shop OWNER TO postgres;

--
-- Name: USER MAPPING postgres SERVER gmsketch_shop; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR postgres SERVER gmsketch_shop OPTIONS (
    "user" 'postgres'
);


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: checks; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.checks (
    name text,
    condition text
);


ALTER TABLE public.checks OWNER TO postgres;

--
-- Name: clicks; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.clicks (
    user_id integer
)
PARTITION BY HASH (user_id);


ALTER TABLE public.clicks OWNER TO postgres;

--
-- Name: clicks_0; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.clicks_0 (
    user_id integer
);


ALTER TABLE public.clicks_0 OWNER TO postgres;

--
-- Name: clicks_1; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.clicks_1 (
    user_id integer
);


ALTER TABLE public.clicks_1 OWNER TO postgres;

--
-- Name: orders; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.orders (
    user_id integer,
    total integer,
    placed timestamp with time zone
);


ALTER TABLE public.orders OWNER TO postgres;

--
-- Name: stored; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.stored (
    arguments text,
    sketch gmsketch.sketch,
    bytes bytea
);


ALTER TABLE public.stored OWNER TO postgres;

--
-- Name: clicks_0; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.clicks ATTACH PARTITION public.clicks_0 FOR VALUES WITH (modulus 2, remainder 0);


--
-- Name: clicks_1; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.clicks ATTACH PARTITION public.clicks_1 FOR VALUES WITH (modulus 2, remainder 1);


--
-- Data for Name: alert_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.alert_definition (name, id, monitor, above, below, margin, notify_estimate, created) FROM stdin;
busy	2172075107653198173	few_users	10	\N	2	f	2027-01-05 20:38:31.399123+00
\.


--
-- Data for Name: monitor_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.monitor_definition (name, id, owner, kind, streams, tolerance, protocol, low, low_type, high, high_type) FROM stdin;
clicks_x_orders	1318594701757308691	postgres	join	{clicks,orders}	0.05	auto	\N	\N	\N	\N
click_skew	3546504460776915741	postgres	self_join	{clicks}	0.1	geometric	\N	\N	\N	\N
few_users	2116626381347247547	postgres	range	{orders}	0.05	auto	2	int4	9	int4
orders_today	8618868395177793567	postgres	range	{recent}	0.05	auto	\N	\N	\N	\N
spread	3750607399583417407	postgres	statistic	{spread}	0.05	auto	\N	\N	\N	\N
rising	2202203725079116791	postgres	pattern	{rising}	0	dipsum	\N	\N	\N	\N
\.


--
-- Data for Name: node_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.node_definition (name, id, server, identity, borrower, was_relay) FROM stdin;
shop	2202646045586382863	gmsketch_shop	7727425745135038982/5	\N	f
\.


--
-- Data for Name: poll_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.poll_definition (name, id, owner, relation, predicate, basket, item, family, settings, quorum, min_confidence) FROM stdin;
mostly_paid	3536496801429057799	postgres	public.orders	total > 0	\N	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	0.5	0
sizes	4535380096006875735	postgres	public.orders	\N	user_id	total	(number,number)	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	0.1	0.9
\.


--
-- Data for Name: stream_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.stream_definition (name, id, owner, relation, key, filter, weight, settings, depth, width, seed, generation, family, all_nodes, nodes, paused, sharded_table, ranges, time_column, window_microseconds, pattern) FROM stdin;
clicks	3679670814677218381	postgres	public.clicks	user_id	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	7	4096	0	551430755799726523	number	f	{shop}	f	\N	f	\N	0	{}
orders	8934575644308817737	postgres	public.orders	user_id	total > 0	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	7	4096	0	5520244587344039651	number	f	{shop}	f	\N	f	\N	0	{}
spent	6308071157166168383	postgres	public.orders	user_id, total % 2	\N	total	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	3	64	7	7143804939277345667	(number,number)	f	{local}	f	\N	f	\N	0	{}
recent	4742789206496822217	postgres	public.orders	user_id	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	7	4096	0	6041177642045230833	number	t	{local}	f	\N	f	placed	86400000000	{}
resting	4585701980586914619	postgres	public.orders	total	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	7	4096	0	6627900123398425659	number	t	{local}	t	\N	f	\N	0	{}
totals	8858536260183844023	postgres	public.orders	total	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	7	4096	0	726745204096484245	number	f	{shop}	f	\N	t	\N	0	{}
spread	538310093377464271	postgres	public.orders	var_pop(total)	user_id > 1	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	1	327	0	5519902663426218817	formula: var_pop:0d 	t	{local}	f	\N	f	\N	0	{}
rising	1059860765936618365	postgres	public.orders	true	\N	\N	{"public, gmsketch",Etc/UTC,"ISO, MDY",postgres}	1	1	0	51288984139587809	boolean	f	{shop}	f	\N	f	\N	0	{"SEQ(1, 2) WITHIN 30 s SUM(2.user_id)",total,to_timestamp(user_id)}
\.


--
-- Data for Name: checks; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.checks (name, condition) FROM stdin;
stored sketches equal new ones	SELECT count(*) = 17 FROM stored\n\tWHERE sketch = sketch_of(arguments) AND bytes::sketch = sketch
the triggers keep each count	SELECT bool_and(ok)\n\t\tFROM unnest('{clicks, orders, spent, recent}'::text[]) stream, verify(stream)
a partitioned table	SELECT stream_sketch('clicks') = sketch_agg(user_id) FROM clicks
a filter	SELECT stream_sketch('orders') = sketch_agg(user_id) FROM orders WHERE total > 0
a weight and a shape	SELECT stream_sketch('spent') = sketch_agg((user_id, total % 2), total, 3, 64, 7) FROM orders
a paused stream	SELECT bool_and(state = 'paused') FROM streams WHERE name = 'resting'
a join	SELECT is_near('clicks_x_orders', count(*))\n\t\tFROM clicks JOIN orders USING (user_id) WHERE total > 0
a self-join	SELECT is_near('click_skew', count(*)) FROM clicks JOIN clicks c USING (user_id)
a range	SELECT is_near('few_users', count(*))\n\t\tFROM orders WHERE total > 0 AND user_id BETWEEN 2 AND 9
a window, on both nodes	SELECT is_near('orders_today', 2 * count(*))\n\t\tFROM orders WHERE placed > now() - interval '1 day'
a histogram	SELECT (range_count('totals', 2, 4)).estimate = count(*)\n\t\tFROM orders WHERE total BETWEEN 2 AND 4
a statistic	SELECT is_near('spread', var_pop(total)) FROM orders WHERE user_id > 1
a pattern	SELECT pattern_value('rising') = sum(b.user_id) FROM orders a, orders b\n\t\tWHERE a.total = 1 AND b.total = 2 AND b.user_id - a.user_id BETWEEN 1 AND 30
a vote	SELECT outcome AND settled FROM vote('mostly_paid')
a rule set	SELECT bool_and(settled) FROM rules('sizes')
an alert	SELECT firing AND margin = 2 FROM alerts WHERE name = 'busy'
\.


--
-- Data for Name: clicks_0; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.clicks_0 (user_id) FROM stdin;
30
2
2
2
2
2
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
0
0
0
0
0
0
0
0
0
0
\.


--
-- Data for Name: clicks_1; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.clicks_1 (user_id) FROM stdin;
15
10
7
5
4
3
3
3
5
\.


--
-- Data for Name: orders; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.orders (user_id, total, placed) FROM stdin;
30	2	2020-02-29 12:00:00+00
20	3	2020-02-29 12:00:00+00
15	4	2020-02-29 12:00:00+00
12	5	2020-02-29 12:00:00+00
10	6	2020-02-29 12:00:00+00
8	0	2020-02-29 12:00:00+00
7	1	2020-02-29 12:00:00+00
6	2	2020-02-29 12:00:00+00
6	3	2020-02-29 12:00:00+00
5	4	2020-02-29 12:00:00+00
5	5	2020-02-29 12:00:00+00
4	6	2020-02-29 12:00:00+00
4	0	2020-02-29 12:00:00+00
4	1	2020-02-29 12:00:00+00
3	2	2020-02-29 12:00:00+00
3	3	2020-02-29 12:00:00+00
3	4	2020-02-29 12:00:00+00
3	5	2020-02-29 12:00:00+00
3	6	2020-02-29 12:00:00+00
2	0	2020-02-29 12:00:00+00
2	1	2020-02-29 12:00:00+00
2	2	2020-02-29 12:00:00+00
2	3	2020-02-29 12:00:00+00
2	4	2020-02-29 12:00:00+00
2	5	2020-02-29 12:00:00+00
2	6	2020-02-29 12:00:00+00
2	0	2020-02-29 12:00:00+00
2	1	2020-02-29 12:00:00+00
2	2	2020-02-29 12:00:00+00
1	3	2020-02-29 12:00:00+00
1	4	2020-02-29 12:00:00+00
1	5	2020-02-29 12:00:00+00
1	6	2020-02-29 12:00:00+00
1	0	2020-02-29 12:00:00+00
1	1	2020-02-29 12:00:00+00
1	2	2020-02-29 12:00:00+00
1	3	2020-02-29 12:00:00+00
1	4	2020-02-29 12:00:00+00
1	5	2020-02-29 12:00:00+00
\.


--
-- Data for Name: stored; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.stored (arguments, sketch, bytes) FROM stdin;
n	v1 depth=7 width=4096 seed=0 keys=number counters=990252013502b602024e021502f001010201800102340168015002f2010113016f021e025102df010203023702880302a301025e0279012c0143011801130204020101dc0202c6010241013a023401430152026d01040268010402a701029203021502110163011001ad0101a30102150110011902b10101a101010e0156020901450145021a029e02014a01f7020209024d02410280010102010b027702ed0201bc0102250202011501690273021c0250010d02b402024202a8010257021e014201130157012d01ec0101d7030250022102a201020601e601015101650128021901ce010127011701050209013d0133028802022e02ad01024e014a017d029c01024302be0201090202022a025102880101db01014502a8040203013901790163020e022401a60202a201013c024101b601013c01e7010110026001df010104018501017b02c701013f01470212024f020f015e01bd01013c0204011a017702170168025b010d014b0249018801023d020e02af0102cf0102c601013d015102290121028b01014201cf0201c101023d0189010219028901026e02c003014701cc01023b022502150105025201780176010f0119011e02fa0101630144020a0214024b02010263011601c801022d019f020111017a0241022002840102160147024f012b013c022a010301e002014901aa030233026702c6020200010402bc02021e012e010502c9010259028501020701b801022002710269011d0127020b023402c80102420294010161028c01028001029b0201f301020101820302610225020401590135017002b00102ed01014901010207018301010401e90101740120021702040167014d01430232025a01c601021f026b02820102120116020401	\\x0107802000066e756d626572990252013502b602024e021502f001010201800102340168015002f2010113016f021e025102df010203023702880302a301025e0279012c0143011801130204020101dc0202c6010241013a023401430152026d01040268010402a701029203021502110163011001ad0101a30102150110011902b10101a101010e0156020901450145021a029e02014a01f7020209024d02410280010102010b027702ed0201bc0102250202011501690273021c0250010d02b402024202a8010257021e014201130157012d01ec0101d7030250022102a201020601e601015101650128021901ce010127011701050209013d0133028802022e02ad01024e014a017d029c01024302be0201090202022a025102880101db01014502a8040203013901790163020e022401a60202a201013c024101b601013c01e7010110026001df010104018501017b02c701013f01470212024f020f015e01bd01013c0204011a017702170168025b010d014b0249018801023d020e02af0102cf0102c601013d015102290121028b01014201cf0201c101023d0189010219028901026e02c003014701cc01023b022502150105025201780176010f0119011e02fa0101630144020a0214024b02010263011601c801022d019f020111017a0241022002840102160147024f012b013c022a010301e002014901aa030233026702c6020200010402bc02021e012e010502c9010259028501020701b801022002710269011d0127020b023402c80102420294010161028c01028001029b0201f301020101820302610225020401590135017002b00102ed01014901010207018301010401e90101740120021702040167014d01430232025a01c601021f026b02820102120116020401
0, 0	v1 depth=7 width=4096 seed=0 keys=number counters=01	\\x0107802000066e756d62657201
n, -n, 5, 16, -1	v1 depth=5 width=16 seed=-1 keys=number counters=000100b8f65bf40124e5d1efd6beeeafd814e3fbfefbdbeb0acb58fc32f200011f1a6e2bd20d18ccc5000a25f70000f2b0e71b114f0fab1fd90112d9091cfb07f7f90107fa23da1fd918fa1705f12030e0fa95	\\x01051001066e756d626572000100b8f65bf40124e5d1efd6beeeafd814e3fbfefbdbeb0acb58fc32f200011f1a6e2bd20d18ccc5000a25f70000f2b0e71b114f0fab1fd90112d9091cfb07f7f90107fa23da1fd918fa1705f12030e0fa95
n, 1000000000000 * n, 1, 8	v1 depth=1 width=8 seed=0 keys=number counters=00080080d75ab9f8ffff00907c2fa2f9ffff008028a5460700000000e6bd4f57000000e057eb481b00000090cd792f08000000209bf35e10000000000d2158d4ffff	\\x01010800066e756d62657200080080d75ab9f8ffff00907c2fa2f9ffff008028a5460700000000e6bd4f57000000e057eb481b00000090cd792f08000000209bf35e10000000000d2158d4ffff
n / 8.0, 1, 3, 16	v1 depth=3 width=16 seed=0 keys=number counters=00010301020100fdffff01010000ff03ffff0101fffd0200ff000000ff01fe03020000feff000005fe01ffff02fe000400ff	\\x01031000066e756d62657200010301020100fdffff01010000ff03ffff0101fffd0200ff000000ff01fe03020000feff000005fe01ffff02fe000400ff
n / 8::float8, 1, 3, 16	v1 depth=3 width=16 seed=0 keys=float counters=000101fe02ff0100ff0100000000020300feff000102010201feffff01ff00fd000100020102fefe01000301000301fe0000	\\x0103100005666c6f6174000101fe02ff0100ff0100000000020300feff000102010201feffff01ff00fd000100020102fefe01000301000301fe0000
repeat(U&'\\00fc', n), 1, 3, 16	v1 depth=3 width=16 seed=0 keys=text counters=000100fdff0102fffffe010200020002ff01fdff0201fe00feff0001fffefffd0103020001ff01000003000301fe010202ff	\\x010310000474657874000100fdff0102fffffe010200020002ff01fdff0201fe00feff0001fffefffd0103020001ff01000003000301fe010202ff
md5(n::text)::uuid, 1, 3, 16	v1 depth=3 width=16 seed=0 keys=uuid counters=0001fe0000ff0000ff0400ff0000010000020103feffff00fd00030102ff0301000202fd0301ff00ff01ff01ff00010100ff	\\x0103100004757569640001fe0000ff0000ff0400ff0000010000020103feffff00fd00030102ff0301000202fd0301ff00ff01ff01ff00010100ff
date '2020-02-29' + n, 1, 3, 16	v1 depth=3 width=16 seed=0 keys=timestamp counters=000101fffe03fdfe010000fe0101010200feff00010100fe03fe020100ff0402ff01000001010003000002ff02fdff010003	\\x010310000974696d657374616d70000101fffe03fdfe010000fe0101010200feff00010100fe03fe020100ff0402ff01000001010003000002ff02fdff010003
to_timestamp(n), 1, 3, 16	v1 depth=3 width=16 seed=0 keys=timestamptz counters=000100040102fe000001ff000000ff000000fe0100010200fd00ff0200fe0000020000feff010001fe020002010001000100	\\x010310000b74696d657374616d70747a000100040102fe000001ff000000ff000000fe0100010200fd00ff0200fe0000020000feff010001fe020002010001000100
n * interval '1 day', 1, 3, 16	v1 depth=3 width=16 seed=0 keys=interval counters=0001000100000002020102fffeff0203ff0000010102000202ff0100ff02fd010102ff01feff01010004ff000101feff0100	\\x0103100008696e74657276616c0001000100000002020102fffeff0203ff0000010102000202ff0100ff02fd010102ff01feff01010004ff000101feff0100
inet '10.0.0.0' + n, 1, 3, 16	v1 depth=3 width=16 seed=0 keys=inet counters=0001fdfffb020102fd0102feff010002fe0001fe0102fe000100000104010001010100ff03000004fe0001020200ff0002fe	\\x0103100004696e65740001fdfffb020102fd0102feff010002fe0001fe0102fe000100000104010001010100ff03000004fe0001020200ff0002fe
(enum_range(NULL::mood))[1 + n % 2], 1, 3, 16	v1 depth=3 width=16 seed=0 keys=enum counters=07052701271028002809280127	\\x0103100004656e756d07052701271028002809280127
jsonb_build_object('a', n), 1, 3, 16	v1 depth=3 width=16 seed=0 keys=jsonb counters=00010101020100fd000000fd030203feff0000fe01000200fd01ff040000ff00fffe00ff0101fffe000000fe020104fffdff	\\x01031000056a736f6e6200010101020100fd000000fd030203feff0000fe01000200fd01ff040000ff00fffe00ff0101fffe000000fe020104fffdff
ARRAY[n, NULL], 1, 3, 16	v1 depth=3 width=16 seed=0 keys=number[] counters=0001fc000200fe0000fe000000ff000200fd01000200fefefdff00ffffff02fe01ffff0102fe00feff0301fe0002ffff00ff	\\x01031000086e756d6265725b5d0001fc000200fe0000fe000000ff000200fd01000200fefefdff00ffffff02fe01ffff0102fe00feff0301fe0002ffff00ff
int4range(0, n), 1, 3, 16	v1 depth=3 width=16 seed=0 keys=range<number> counters=0001fe03feffff00000102fdfc0100010100fe02000100fefe01ff0200fefffd01fe02fdff0001ff010102ff00ff020001fd	\\x010310000d72616e67653c6e756d6265723e0001fe03feffff00000102fdfc0100010100fe02000100fefe01ff0200fefffd01fe02fdff0001ff010102ff00ff020001fd
(n, 'a'::text), 1, 3, 16	v1 depth=3 width=16 seed=0 keys=(number,text) counters=0001feff030100ff02fefdffff0000ff00fefe0100020001040001ff01ffffffff01fe00ff00010000ff03020102ffff03fc	\\x010310000d286e756d6265722c74657874290001feff030100ff02fefdffff0000ff00fefe0100020001040001ff01ffffffff01fe00ff00010000ff03020102ffff03fc
\.


--
-- Name: orders gmsketch_delete; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_delete AFTER DELETE ON public.orders FOR EACH ROW WHEN (gmsketch.capture_delete(old.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_delete;


--
-- Name: orders gmsketch_insert; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_insert AFTER INSERT ON public.orders FOR EACH ROW WHEN (gmsketch.capture_insert(new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_insert;


--
-- Name: orders gmsketch_update; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_update AFTER UPDATE ON public.orders FOR EACH ROW WHEN (gmsketch.capture_update(old.ctid, new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_update;


--
-- PostgreSQL database dump complete
--


