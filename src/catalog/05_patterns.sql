-- What the worker last knew of a pattern monitor: its exact value, its plan, and that plan's sinks.
CREATE TABLE gmsketch.pattern_report (
	monitor bigint PRIMARY KEY,
	value bytea NOT NULL,
	explanation bytea NOT NULL,
	sinks text[] NOT NULL
);
