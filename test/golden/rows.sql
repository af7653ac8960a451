-- The golden node and coordinator hold equal rows, so plain SQL on the coordinator gives the truth.
CREATE TABLE orders (user_id int, total int, placed timestamptz);
CREATE TABLE clicks (user_id int) PARTITION BY HASH (user_id);
CREATE TABLE clicks_0 PARTITION OF clicks FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE clicks_1 PARTITION OF clicks FOR VALUES WITH (MODULUS 2, REMAINDER 1);

CREATE PROCEDURE change_rows(placed timestamptz DEFAULT now()) LANGUAGE sql AS $$
	INSERT INTO public.orders SELECT 60 / n, n % 7, placed FROM generate_series(1, 40) n;
	INSERT INTO public.clicks SELECT 30 / n FROM generate_series(1, 40) n;
	UPDATE public.clicks SET user_id = 5 WHERE user_id = 6;
	DELETE FROM public.orders WHERE user_id = 60;
$$;
CALL change_rows('2020-02-29 12:00+00');
