CREATE FUNCTION gmsketch.create_vote(name text, relation text, predicate text,
	quorum float8 DEFAULT 0.5) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_create_vote';
COMMENT ON FUNCTION gmsketch.create_vote IS
	'lets every node know whether more than a share of all rows satisfy a predicate';

CREATE FUNCTION gmsketch.vote(name text, OUT outcome boolean, OUT settled boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_vote';
COMMENT ON FUNCTION gmsketch.vote IS 'the outcome of a vote, as far as this database knows';

CREATE FUNCTION gmsketch.drop_vote(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_drop_vote';
COMMENT ON FUNCTION gmsketch.drop_vote IS 'removes a vote from the whole tree of nodes';

CREATE FUNCTION gmsketch.create_rule_set(name text, relation text, basket text, item text,
	min_support float8, min_confidence float8) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_create_rule_set';
COMMENT ON FUNCTION gmsketch.create_rule_set IS
	'lets every node know the association rules that hold in all nodes'' baskets';

CREATE FUNCTION gmsketch.rules(name text)
RETURNS TABLE (antecedent text[], consequent text[], settled boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_rules';
COMMENT ON FUNCTION gmsketch.rules IS 'the rules of a rule set, as far as this database knows';

CREATE FUNCTION gmsketch.drop_rule_set(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_drop_rule_set';
COMMENT ON FUNCTION gmsketch.drop_rule_set IS 'removes a rule set from the whole tree of nodes';

CREATE FUNCTION gmsketch.list_polls(OUT name text, OUT kind text, OUT relation text,
	OUT inherited boolean, OUT state text, OUT last_error text, OUT messages bigint)
RETURNS SETOF record
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_list_polls';
COMMENT ON FUNCTION gmsketch.list_polls IS 'internal: the rows of the view polls';

CREATE VIEW gmsketch.polls AS SELECT * FROM gmsketch.list_polls();
COMMENT ON VIEW gmsketch.polls IS 'the votes and rule sets that this database takes part in';
GRANT SELECT ON gmsketch.polls TO PUBLIC;

