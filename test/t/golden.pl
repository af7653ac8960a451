# This release opens the dumps and stored sketches of every release so far.
use strict;
use warnings;

use Fleet qw(new_server);
use Golden qw(change_golden_rows golden_holds golden_releases restore_golden);
use Test::More;

my $server = new_server('golden', settings => q{shared_preload_libraries = 'gmsketch'});

for my $release (golden_releases())
{
	restore_golden($release, $server, $server);
	golden_holds($server, "$release, restored");
	change_golden_rows($server, $_) for qw(node coordinator);
	golden_holds($server, "$release, written to");
}

done_testing();
