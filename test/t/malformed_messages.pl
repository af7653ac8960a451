# A node survives whatever is sent to it: valid requests and packets with random bytes changed.
use strict;
use warnings;

use Fleet qw(error_of new_node settles sql watch);
use Messages qw(packed_spec packed_text);
use IO::Socket::UNIX;
use Test::More;

my $node = new_node('a');

sub mutated
{
	my ($bytes) = @_;

	substr $bytes, rand length $bytes, rand 3, pack 'C*', map { rand 256 } 1 .. rand 3 for 0 .. rand 2;
	return $bytes;
}

my $spec = packed_spec('t', 'k', 'id > 5');

watch($node);
srand 1;

my $check = "\1\1$spec";
sql(
	$node, q{CREATE FUNCTION outcome(request bytea) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		RETURN encode(gmsketch.node_request(request), 'escape');
	EXCEPTION WHEN OTHERS THEN
		RETURN SQLSTATE;
	END$$});

sub outcomes
{
	my (@requests) = @_;

	return sql($node, join q{;}, map { sprintf q{SELECT outcome('\x%s')}, unpack 'H*', $_ } @requests);
}

like(outcomes($check), qr/number/, 'the request is valid as it stands');
like(
	error_of($node, q{SELECT node_request('\x63')}),
	qr/0A000: the coordinator speaks gmsketch wire version 99/,
	'another version is named');
my $outcomes = outcomes(map { mutated($check) } 1 .. 5000);
like($outcomes, qr/^08P01$/m, 'damaged requests are refused');
unlike($outcomes, qr/^XX/m, 'and none with an internal error');

my $user = sql($node, 'SELECT current_user');

sub framed
{
	my ($type, $body) = @_;

	return $type . pack 'N a*', 4 + length $body, $body;
}

# Plays a coordinator that logs in, sends one packet, and waits for the node to hang up.
sub serve
{
	my ($packet) = @_;
	my $socket = IO::Socket::UNIX->new(Peer => $node->host . '/.s.PGSQL.' . $node->port)
	  or BAIL_OUT("cannot connect: $!");

	print {$socket} framed(q{}, pack('N', 3 << 16) . "user\0$user\0database\0postgres\0\0"),
	  framed('Q', "CALL gmsketch.serve(1, 5, 6)\0");
	local $/ = "G\0\0\0\x07";
	readline $socket;
	print {$socket} framed('d', $packet), framed('c', q{});
	1 while readline $socket;
	return;
}

my $define = pack 'CCC a*', 0, 1 + length $spec, 1, $spec;
my $request = "\x09" . packed_text('auto') . pack 'C d< C* ', 0, 0.05, 3, 64, (0) x 12;
my $start = pack 'CC a*', 1, length $request, $request;

serve($define . $start);
is(sql($node, 'SELECT id FROM coordinators'), 5, 'the packet is valid as it stands');
serve(mutated($define . $start)) for 1 .. 150;
like(error_of($node, 'BEGIN; CALL serve(1, 5, 6)'), qr/0A000/, 'serving needs a session of its own');
like(error_of($node, 'CALL serve(1, 0, 6)'), qr/0A000/, 'nobody can pose as the local coordinator');

ok($node->log_contains('malformed gmsketch message'), 'damaged packets are refused');
ok(!$node->log_contains('terminated by signal'), 'no process crashed');
settles($node, [$node], 'a real coordinator is undisturbed');

done_testing();
