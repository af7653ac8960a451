# pg_upgrade of a node and then of its coordinator keeps definitions, stored sketches and history.
use strict;
use warnings;

use Cwd qw(getcwd);
use Fleet qw(await_sql new_server sql);
use Golden qw(change_golden_rows golden_holds golden_releases restore_golden);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(run_command slurp_file system_or_bail);
use Test::More;

my $newer = $ENV{GMSKETCH_NEWER_INSTALL};
my ($old_programs) = run_command([qw(pg_config --bindir)]);
my $preload = q{shared_preload_libraries = 'gmsketch'};

# 15.20 gives every table's columns an option that 18.6, which came out before it, refuses.
sub forget_column_versions
{
	my ($server) = @_;

	return if slurp_file("$newer/bin/pg_dump") =~ /pg_attver/;
	sql([ $server, $_ ], q{UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ 'pg_attver'})
	  for 'postgres', $server->name;
	return;
}

# Returns the new server, which has the old one's address.
sub upgraded
{
	my ($old, $settings, @options) = @_;
	my $new =
	  PostgreSQL::Test::Cluster->new('new_' . $old->name, install_path => $newer, port => $old->port);
	my $checksums = sql($old, 'SHOW data_checksums') eq 'on';
	my $top = getcwd();

	forget_column_versions($old);
	$old->stop;
	$new->init(extra => [ !$checksums && $new->pg_version >= 18 ? '--no-data-checksums' : () ]);
	$new->append_conf('postgresql.conf', $settings);
	chdir $new->basedir or BAIL_OUT("cannot change directory: $!");
	system_or_bail(
		"$newer/bin/pg_upgrade", '--no-sync', @options,
		'--old-bindir' => $old_programs,
		'--old-datadir' => $old->data_dir,
		'--new-datadir' => $new->data_dir,
		'--socketdir' => PostgreSQL::Test::Utils::tempdir_short());
	chdir $top or BAIL_OUT("cannot change directory: $!");
	$new->start;
	cmp_ok($new->pg_version->major, '>', $old->pg_version->major, 'the ' . $old->name . ' is upgraded');
	return $new;
}

my $node = new_server('node');
my $coordinator = new_server('coordinator', settings => $preload);

restore_golden((golden_releases())[-1], $coordinator, $node);
golden_holds($coordinator, 'before');

# Each server stops with changes in its log, and the node takes more before it is reached again.
change_golden_rows($node, 'node');
$node = upgraded($node, q{});
change_golden_rows($node, 'node');
change_golden_rows($coordinator, 'coordinator') for 1 .. 2;
golden_holds($coordinator, 'with the node upgraded');

my $past = q{SELECT at FROM alert_log UNION ALL SELECT min(at) FROM history('few_users')};
await_sql([ $coordinator, 'coordinator' ], "(SELECT count(at) = 2 FROM ($past) p)", 'there is a past');
my $past_before = sql([ $coordinator, 'coordinator' ], $past);

change_golden_rows($coordinator, 'coordinator');
$coordinator = upgraded($coordinator, $preload, '--link');
await_sql(
	$node,
	q{EXISTS (SELECT FROM pg_stat_activity WHERE application_name LIKE 'gmsketch%'
		AND backend_type = 'client backend')},
	'the upgraded coordinator connects with nobody calling');
change_golden_rows($node, 'node');
golden_holds($coordinator, 'with both upgraded');
is(sql([ $coordinator, 'coordinator' ], $past), $past_before, 'the alert log and history are kept');
is(sql([ $node, 'node' ], 'SELECT count(*) FROM coordinators'), 1, 'the node knows its coordinator');

done_testing();
