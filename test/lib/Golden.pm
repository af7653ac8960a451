package Golden;

# Opens the dumps in test/golden/RELEASE, which scripts/write_golden made, and runs their checks.
# The coordinator's database and the node's are named after their parts, and may share a server.

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(basename dirname);
use Fleet qw(await_sql sql);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

our @EXPORT_OK = qw(change_golden_rows golden_holds golden_releases restore_golden);

sub golden_releases
{
	return map { basename(dirname($_)) } glob 'test/golden/*/node.sql';
}

sub _restore
{
	my ($server, $database, $dump) = @_;

	sql($server, 'CREATE ROLE postgres SUPERUSER LOGIN')
	  if !sql($server, q{SELECT to_regrole('postgres')});
	sql($server, "DROP DATABASE IF EXISTS $database");
	sql($server, "CREATE DATABASE $database TEMPLATE template0 ENCODING 'UTF8'");
	return sql([ $server, $database ], $dump);
}

sub restore_golden
{
	my ($release, $coordinator, $node) = @_;
	my %address = (host => $node->host, port => $node->port, database => 'node');

	_restore($node, 'node', slurp_file("test/golden/$release/node.sql"));
	return _restore($coordinator, 'coordinator',
		slurp_file("test/golden/$release/coordinator.sql") =~ s/@(host|port|database)@/$address{$1}/gr);
}

sub change_golden_rows
{
	my ($server, $database) = @_;

	return sql([ $server, $database ], 'CALL change_rows()');
}

sub golden_holds
{
	my ($coordinator, $when) = @_;
	my $place = [ $coordinator, 'coordinator' ];
	my %checks = split /\0/, sql($place, 'TABLE checks', extra_params => [qw(-z -0)]);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	ok(scalar %checks, "$when: there are checks");
	for my $name (sort keys %checks)
	{
		await_sql($place, "($checks{$name})", "$when: $name") or return;
	}
	return;
}

1;
