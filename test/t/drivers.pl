# psycopg and JDBC pass parameters, read binary results, carry sketches and hear alerts.
use strict;
use warnings;

use Fleet qw(new_server sql);
use PostgreSQL::Test::Utils qw(run_command);
use Test::More;

my $server = new_server('coordinator',
	settings => "shared_preload_libraries = 'gmsketch'\nlisten_addresses = '127.0.0.1'");
my $address = '127.0.0.1:' . $server->port . '/postgres';
my $user = sql($server, 'SELECT current_user');

sql($server,
	'CREATE TABLE psycopg (k int); CREATE TABLE jdbc (k int); CREATE TABLE stored (client text, s sketch)');

my ($output, $errors) =
  run_command([ '/usr/bin/python3', 'test/drivers/psycopg_client.py', "postgresql://$address" ]);
is($output, "8.0\npsycopg True", 'psycopg gets the count and the alert') or diag($errors);

($output, $errors) = run_command(
	[
		qw(java -cp /usr/share/java/postgresql.jar test/drivers/JdbcClient.java),
		"jdbc:postgresql://$address?user=$user&prepareThreshold=-1"
	]);
like($output, qr/\A8\.0\n\{"name": "jdbc", .*"firing": true/, 'so does JDBC') or diag($errors);

is( sql(
		$server, 'SELECT client FROM stored
		WHERE s = (SELECT sketch_agg(g) FROM generate_series(1, 10) g) ORDER BY client'),
	"jdbc\npsycopg",
	'a sketch comes back as it left');

done_testing();
