CREATE FUNCTION gmsketch.tree() RETURNS TABLE (node text, reachable boolean, last_error text)
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'gmsketch_tree';
COMMENT ON FUNCTION gmsketch.tree IS 'contacts every database below this one, at any depth';

