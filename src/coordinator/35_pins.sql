CREATE FUNCTION gmsketch.list_pins(OUT stream text, OUT pinned int, OUT counting int)
RETURNS SETOF record
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'gmsketch_list_pins';
COMMENT ON FUNCTION gmsketch.list_pins IS 'internal: the rows of the view pins';

CREATE VIEW gmsketch.pins AS SELECT * FROM gmsketch.list_pins();
COMMENT ON VIEW gmsketch.pins IS 'how many heavy keys each stream counts exactly, and is about to';
GRANT SELECT ON gmsketch.pins TO PUBLIC;
