# A monitor's history and sparkline, and the examples of docs/alerts.md.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(add_rows await await_sql new_node sql);
use Test::More;

my $server = new_node(
	'coordinator',
	settings => "shared_preload_libraries = 'gmsketch'\nautovacuum = off",
	extra => ['--encoding=UTF8']);

sql($server, q{SELECT create_stream('s', 't', 'k'), monitor_range('rows', 's', NULL, NULL),
	create_alert('many', 'rows', above => 2000)});
for my $rows (1000, 2000, 4000)
{
	await_sql(
		$server, qq{(SELECT $rows BETWEEN low AND high FROM history('rows') ORDER BY at DESC LIMIT 1)},
		"history reaches $rows");
	add_rows($server, $rows) if $rows < 4000;
}
is(sql($server, q{SELECT string_agg(DISTINCT round(estimate / 1000)::text, ' ') FROM history('rows')}),
	'1 2 4', 'and keeps what came before');
is(sql($server, q{SELECT count(*), bool_and(at = now()) FROM history('rows', '0')}),
	'1|t', 'it begins with the answer that stood then');
is(sql($server, q{SELECT sparkline('rows', '-1 day') IS NULL}), 't', 'the future is empty');

# The worker saves once a second, and as_of shows that it has had the time to.
my $next_xid = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
ok( await(
		sub {
			my ($xid, $then) = split /[|]/, sql($server, "$next_xid, now()");

			await(sub { sql($server, "SELECT as_of > timestamptz '$then' + '2.2 s' FROM monitors") eq 't' });
			return sql($server, $next_xid) eq $xid;
		}),
	'with an alert and a history, an idle coordinator writes nothing');

# Eight hours that rise by one step each, and then an hour at the bottom.
sql(
	$server, q{DELETE FROM history_point;
	INSERT INTO history_point SELECT id # (1 + hour), now() - (9 - hour) * interval '1 hour',
		hour % 8, 0, 9 FROM monitor_definition, generate_series(0, 8) hour});
my $bars = join q{}, map { "\xe2\x96" . chr(0x81 + $_) } 0, 1, 2, 3, 5, 6, 7, 0;
is(sql($server, q{SELECT sparkline('rows', width => 8)}), $bars, 'a sparkline samples evenly');
is(sql($server, q{SELECT string_agg(estimate::text, ' ') FROM history('rows', '150 minutes')}),
	'6 7 0', 'since cuts off the rest');

sql($server, q{CREATE DATABASE plain ENCODING 'SQL_ASCII' TEMPLATE template0});
sql([ $server, 'plain' ], q{CREATE EXTENSION gmsketch; CREATE TABLE t (k int);
	SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's')});
await_sql([ $server, 'plain' ], q{sparkline('m', width => 3) = '___'}, 'other encodings get ASCII');

sql($server, 'CREATE DATABASE manual');
my $manual = [ $server, 'manual' ];
sql($manual, 'CREATE EXTENSION gmsketch');
run_examples(
	$server,
	'docs/alerts.md',
	database => 'manual',
	rewrite => sub {
		my ($example) = @_;

		await_sql($manual, 'EXISTS (TABLE alert_log)', 'the alert of the manual fires')
		  if $example =~ /FROM gmsketch.alert_log/;
		return $example;
	});

done_testing();
