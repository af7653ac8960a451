-- The ends have the same four forms as those of monitor_range.
DO $$
DECLARE
	ends text;
BEGIN
	FOREACH ends IN ARRAY ARRAY['low "any", high "any"', 'low "any", high text',
		'low text, high "any"', 'low text, high text']
	LOOP
		EXECUTE pg_catalog.format($form$
			CREATE FUNCTION gmsketch.range_count(stream text, %1$s,
				OUT estimate float8, OUT low float8, OUT high float8)
			LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_range_count';
			COMMENT ON FUNCTION gmsketch.range_count(text, %1$s) IS
				'how many of a stream''s rows have a key in a range, with certain bounds';
		$form$, ends);
	END LOOP;
END
$$;

CREATE FUNCTION gmsketch.quantile(stream text, fraction float8) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_quantile';
COMMENT ON FUNCTION gmsketch.quantile IS
	'the key that this fraction of a stream''s rows come up to, give or take 0.5% of them';

