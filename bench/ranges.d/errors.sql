-- The stream `keys` beside the table `keys`, in percent of the rows: the worst of so many ranges
-- between random keys, and of so many quantiles. `sample` gives the key's type.
CREATE FUNCTION errors(questions int, sample anyelement, OUT count float8, OUT width float8,
	OUT rank float8) LANGUAGE plpgsql AS $$
DECLARE
	total float8 := (SELECT count(k) FROM keys);
	a sample%TYPE;
	b sample%TYPE;
	truth bigint;
	answer record;
BEGIN
	PERFORM setseed(0.5);
	CREATE TEMP TABLE ranks ON COMMIT DROP AS
		SELECT k, sum(count(*)) OVER (ORDER BY k) - count(*) AS below, sum(count(*)) OVER (ORDER BY k) AS upto
		FROM keys WHERE k IS NOT NULL GROUP BY k;
	CREATE INDEX ON ranks (k);
	FOR i IN 0..questions LOOP
		SELECT min(k), max(k), max(upto) - min(below) INTO a, b, truth
		FROM ranks, (SELECT random() * total, random() * total OFFSET 0) r (x, y)
		WHERE upto > least(x, y) AND below <= greatest(x, y);
		SELECT * INTO answer FROM gmsketch.range_count('keys', a, b);
		IF truth NOT BETWEEN answer.low AND answer.high THEN
			RAISE '% to % has % rows, not %', a, b, truth, answer;
		END IF;
		count := greatest(count, 100 * abs(answer.estimate - truth) / total);
		width := greatest(width, 100 * (answer.high - answer.low) / total);

		a := gmsketch.quantile('keys', i::float8 / questions);
		rank := greatest(rank, 0,
			100 * (coalesce((SELECT below FROM ranks WHERE k >= a ORDER BY k LIMIT 1), total) / total
				- i::float8 / questions),
			100 * (i::float8 / questions
				- coalesce((SELECT upto FROM ranks WHERE k <= a ORDER BY k DESC LIMIT 1), 0) / total));
	END LOOP;
END
$$;
