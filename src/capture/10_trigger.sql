CREATE FUNCTION gmsketch.capture_insert(tid) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_capture_insert';
COMMENT ON FUNCTION gmsketch.capture_insert(tid) IS 'internal: counts an inserted row';

CREATE FUNCTION gmsketch.capture_delete(tid) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_capture_delete';
COMMENT ON FUNCTION gmsketch.capture_delete(tid) IS 'internal: counts a deleted row';

CREATE FUNCTION gmsketch.capture_update(tid, tid) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_capture_update';
COMMENT ON FUNCTION gmsketch.capture_update(tid, tid) IS 'internal: counts an updated row';

CREATE FUNCTION gmsketch.never_fired() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_never_fired';
COMMENT ON FUNCTION gmsketch.never_fired() IS 'internal: the action of triggers whose condition does the work';

-- Every writer runs these, whatever ALTER DEFAULT PRIVILEGES says.
GRANT EXECUTE ON FUNCTION gmsketch.capture_insert(tid), gmsketch.capture_delete(tid),
	gmsketch.capture_update(tid, tid) TO PUBLIC;

