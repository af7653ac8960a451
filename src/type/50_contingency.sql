-- mutual_information and chi_square.

CREATE FUNCTION contingency_add(bigint[], boolean, boolean) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gmsketch_contingency_add' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION contingency_add IS 'aggregate transition';

CREATE FUNCTION contingency_remove(bigint[], boolean, boolean) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gmsketch_contingency_remove' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION contingency_remove IS 'aggregate inverse transition';

CREATE FUNCTION contingency_combine(bigint[], bigint[]) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gmsketch_contingency_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION contingency_combine IS 'aggregate combine function';

DO $$
DECLARE
	name text;
BEGIN
	FOREACH name IN ARRAY '{mutual_information, chi_square}'::text[] LOOP
		EXECUTE format($sql$
			CREATE FUNCTION %1$s_final(bigint[]) RETURNS float8
				AS 'MODULE_PATHNAME', 'gmsketch_%1$s_final'
				LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
			COMMENT ON FUNCTION %1$s_final IS 'aggregate final function';
			CREATE AGGREGATE %1$s(boolean, boolean) (
				STYPE = bigint[], INITCOND = '{0,0,0,0}', SFUNC = contingency_add,
				FINALFUNC = %1$s_final, COMBINEFUNC = contingency_combine,
				MSTYPE = bigint[], MINITCOND = '{0,0,0,0}', MSFUNC = contingency_add,
				MINVFUNC = contingency_remove, MFINALFUNC = %1$s_final, PARALLEL = SAFE
			)$sql$, name);
	END LOOP;
END
$$;
COMMENT ON AGGREGATE mutual_information(boolean, boolean) IS
	'the mutual information of two conditions, in nats';
COMMENT ON AGGREGATE chi_square(boolean, boolean) IS
	'Pearson''s chi-square statistic for the independence of two conditions';

