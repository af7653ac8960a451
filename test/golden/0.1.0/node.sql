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

SET default_tablespace = '';

--
-- Name: clicks; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.clicks (
    user_id integer
)
PARTITION BY HASH (user_id);


ALTER TABLE public.clicks OWNER TO postgres;

SET default_table_access_method = heap;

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
\.


--
-- Data for Name: monitor_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.monitor_definition (name, id, owner, kind, streams, tolerance, protocol, low, low_type, high, high_type) FROM stdin;
\.


--
-- Data for Name: node_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.node_definition (name, id, server, identity, borrower, was_relay) FROM stdin;
\.


--
-- Data for Name: poll_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.poll_definition (name, id, owner, relation, predicate, basket, item, family, settings, quorum, min_confidence) FROM stdin;
\.


--
-- Data for Name: stream_definition; Type: TABLE DATA; Schema: gmsketch; Owner: postgres
--

COPY gmsketch.stream_definition (name, id, owner, relation, key, filter, weight, settings, depth, width, seed, generation, family, all_nodes, nodes, paused, sharded_table, ranges, time_column, window_microseconds, pattern) FROM stdin;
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
-- Name: clicks_0 gmsketch_delete; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_delete AFTER DELETE ON public.clicks_0 FOR EACH ROW WHEN (gmsketch.capture_delete(old.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_0 ENABLE ALWAYS TRIGGER gmsketch_delete;


--
-- Name: clicks_1 gmsketch_delete; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_delete AFTER DELETE ON public.clicks_1 FOR EACH ROW WHEN (gmsketch.capture_delete(old.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_1 ENABLE ALWAYS TRIGGER gmsketch_delete;


--
-- Name: orders gmsketch_delete; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_delete AFTER DELETE ON public.orders FOR EACH ROW WHEN (gmsketch.capture_delete(old.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_delete;


--
-- Name: clicks_0 gmsketch_insert; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_insert AFTER INSERT ON public.clicks_0 FOR EACH ROW WHEN (gmsketch.capture_insert(new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_0 ENABLE ALWAYS TRIGGER gmsketch_insert;


--
-- Name: clicks_1 gmsketch_insert; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_insert AFTER INSERT ON public.clicks_1 FOR EACH ROW WHEN (gmsketch.capture_insert(new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_1 ENABLE ALWAYS TRIGGER gmsketch_insert;


--
-- Name: orders gmsketch_insert; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_insert AFTER INSERT ON public.orders FOR EACH ROW WHEN (gmsketch.capture_insert(new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_insert;


--
-- Name: clicks_0 gmsketch_update; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_update AFTER UPDATE ON public.clicks_0 FOR EACH ROW WHEN (gmsketch.capture_update(old.ctid, new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_0 ENABLE ALWAYS TRIGGER gmsketch_update;


--
-- Name: clicks_1 gmsketch_update; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_update AFTER UPDATE ON public.clicks_1 FOR EACH ROW WHEN (gmsketch.capture_update(old.ctid, new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.clicks_1 ENABLE ALWAYS TRIGGER gmsketch_update;


--
-- Name: orders gmsketch_update; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER gmsketch_update AFTER UPDATE ON public.orders FOR EACH ROW WHEN (gmsketch.capture_update(old.ctid, new.ctid)) EXECUTE FUNCTION gmsketch.never_fired();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER gmsketch_update;


--
-- PostgreSQL database dump complete
--


